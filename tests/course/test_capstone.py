"""The capstone's checkpoint, from the bytes that students hand in to the marks that they get."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from grader.course import find_exercise, find_unit, with_needs
from grader.course.capstone import images_to_score
from grader.course.key import AnswerKey
from grader.instructor.mutating import trials
from grader.running.checker import Checker
from grader.source.work import Work
from solutions import data, models, robust
from tests.support.answers import CLONE, ROOT, STOCK, Swap, key_for, skeleton, solved, with_answer

CAPSTONE = find_exercise("train_robust")
GOOD = CLONE.checkpoint()
STATE = dict(np.load(io.BytesIO(GOOD)))


def packed(arrays, save=np.savez):
    save(file := io.BytesIO(), **arrays)
    return file.getvalue()


def altered(name, value):
    return packed(STATE | {name: value})


def saved(model):
    return packed(model.state_dict() | {"format": 1})


def claiming_terabytes():
    header = {"descr": "<f4", "fortran_order": False, "shape": (1 << 40,)}
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive, archive.open("a.npy", "w") as npy:
        np.lib.format.write_array_header_1_0(npy, header)
    return file.getvalue()


@pytest.fixture
def judge(checker, worker):
    def verdict(checkpoint, sources=None, by=checker):
        return by.check(Work(sources or solved(), checkpoint), [CAPSTONE], worker).exercises[0]

    return verdict


@pytest.fixture(scope="module")
def hidden():
    return key_for([CAPSTONE], seed=7)


def test_the_reference_passes_with_only_its_needs_and_the_accuracies_are_the_models(judge):
    verdict = judge(GOOD, skeleton(*(need.id for need in with_needs([CAPSTONE]))))
    assert (verdict.status, verdict.score) == ("passed", 5), verdict.message
    model = robust.load_checkpoint(ROOT / "heldout" / "checkpoint.npz")
    for group, accuracy in robust.evaluate(model, data.tinted_fashion("test"))[2].items():
        assert f"{data.GROUPS[group]} {accuracy:.1%}" in " ".join(verdict.message.split())


@pytest.mark.parametrize("checkpoint", [None, GOOD], ids=["none", "good"])
def test_the_stub_is_todo(judge, checkpoint):
    verdict = judge(checkpoint, skeleton())
    assert (verdict.status, verdict.score) == ("todo", 0)


def test_working_code_without_a_checkpoint_is_told_how_to_make_one(judge):
    verdict = judge(None)
    assert (verdict.status, verdict.score) == ("todo", 0)
    assert "no checkpoint.npz" in verdict.message
    assert "python -m autograd.robust.train" in verdict.message


BAD = {
    "empty": (lambda: b"", "truncated"),
    "truncated": (lambda: GOOD[: len(GOOD) // 2], "truncated"),
    "a flipped byte": (lambda: GOOD[:900] + bytes([GOOD[900] ^ 1]) + GOOD[901:], "damaged"),
    "a false header": (claiming_terabytes, "damaged"),
    "large": (lambda: bytes(5 << 20), "over 4 MB"),
    "large unpacked": (lambda: packed({"a": np.zeros(1 << 20)}, np.savez_compressed), "over 4 MB"),
    "pickled": (lambda: packed({"state": STATE}), "Pickles are never loaded"),
    "no format": (lambda: packed(models.SmallCNN(2).state_dict()), "no format number"),
    "a later format": (lambda: altered("format", 2), "not of format 1"),
    "ten classes": (lambda: saved(models.SmallCNN(10)), "(10, 64) instead of (2, 64)"),
    "no arrays": (lambda: packed({"format": 1}), "conv1.weight is missing"),
    "an extra array": (lambda: altered("fc.bias", 0.0), "'fc.bias' is extra"),
    "NaN": (lambda: altered("embed.bias", np.full(64, np.nan)), "embed.bias is NaN"),
    "beyond float32": (lambda: altered("embed.bias", np.full(64, 1e300)), "embed.bias is NaN"),
    "negative variance": (lambda: altered("bn3.running_var", -np.ones(64)), "variance is negative"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_checkpoint_earns_nothing_and_its_cause_is_named(case):
    make, cause = BAD[case]
    with np.errstate(all="ignore"):
        scored = CAPSTONE.checkpoint.score(STOCK.skeleton.package, make(), None)
    assert scored.credit == 0
    assert cause in scored.message
    assert "python -m autograd.robust.train" in scored.message


@pytest.mark.slow
def test_a_bad_checkpoint_fails_the_exercise(judge):
    verdict = judge(saved(models.SmallCNN(10)))
    assert (verdict.status, verdict.score, verdict.diagnosis) == ("failed", 0, "shape")
    assert "does not fit SmallCNN(2)" in verdict.message


def test_the_same_weights_pass_compressed_in_float64_and_in_fortran_order():
    arrays = {name: np.array(array, ">f8", order="F") for name, array in STATE.items()}
    assert (
        CAPSTONE.checkpoint.score(
            STOCK.skeleton.package, packed(arrays, np.savez_compressed), None
        ).credit
        == 1
    )


@pytest.mark.slow
def test_dfr_on_an_untrained_network_earns_only_part(judge, hidden):
    model = models.SmallCNN(2, rng=0)
    robust.retrain_last_layer(model, data.tinted_fashion("reweight"))
    worst, overall, _ = robust.evaluate(model, data.tinted_fashion("test"))
    verdict = judge(saved(model))
    assert verdict.status == "failed"
    credit = min((worst - 0.5) / 0.28, (overall - 0.5) / 0.32)
    assert verdict.score == pytest.approx(5 * credit, abs=0.04)
    assert 0 < judge(saved(model), by=Checker(STOCK, hidden)).score < 4.5


@pytest.mark.slow
def test_an_edited_model_cannot_stand_in_for_the_checkpoint(judge):
    """Whatever it is asked to load, this model takes the reference's weights."""
    sources, weights = solved(), {name: array.tolist() for name, array in STATE.items()}
    sources["autograd/models/cnn.py"] += f"""
_load = SmallCNN.load_state_dict
SmallCNN.load_state_dict = lambda self, *_: _load(self, {weights}, False)
"""
    verdict = judge(saved(models.SmallCNN(2, rng=0)), sources)
    assert (verdict.passed, verdict.score) == (False, 0)


@pytest.mark.slow
def test_a_good_checkpoint_keeps_its_marks_when_the_model_breaks(checker, worker):
    work = Work(with_answer("SmallCNN.featurize", "return 1 / 0"), GOOD)
    report = checker.check(work, [replace(CAPSTONE, points=10)], worker)
    (verdict,) = report.exercises
    assert (verdict.score, verdict.blocked_by) == (8, ["SmallCNN.featurize"])
    assert "does not run" in report.review[0]


@pytest.mark.parametrize(
    ("change", "probe", "words"),
    [
        (Swap("return model", ""), "plain", "not NoneType"),
        (Swap("rng=rng)", "width=4, rng=rng)"), "plain", "default sizes"),
        (Swap(", rng=rng)", ")"), "seed", "one seed gave different weights"),
        (Swap("default_rng(seed)", "default_rng(0)"), "seed", "gave the same weights"),
    ],
)
@pytest.mark.slow
def test_a_mistake_in_the_code_is_named_before_any_training(judge, change, probe, words):
    verdict = judge(None, with_answer("train_robust", change))
    assert (verdict.status, verdict.score, verdict.probe) == ("failed", 0, probe)
    assert words in verdict.message


def test_a_hidden_key_holds_a_seeded_balanced_sample_of_unshipped_images(hidden, tmp_path):
    (tmp_path / "key.json").write_text(hidden.to_text(), encoding="utf-8")
    assert (tmp_path / "key.json").stat().st_size < 1_100_000
    sample = AnswerKey.read(tmp_path / "key.json").entry(STOCK, CAPSTONE, CAPSTONE.checkpoint)
    X, y, g = images_to_score(STOCK.skeleton.package, sample)
    assert np.bincount(2 * y + g).tolist() == [750] * 4
    np.testing.assert_allclose(X[g == 0, :, 0, 0].mean(axis=0), [0.5, 0.1, 0.1], atol=0.005)
    unshipped = {i.tobytes() for i in np.load(ROOT / "heldout/fashion.npz")["heldout_images"]}
    assert {image.tobytes() for image in sample[0]} < unshipped
    assert key_for([CAPSTONE], 7) == hidden
    assert key_for([CAPSTONE], 8).entries != hidden.entries
    assert AnswerKey.compute(STOCK, CLONE.solutions, [CAPSTONE], 0).entries == {}


@pytest.mark.slow
def test_a_hidden_key_is_used_and_none_of_it_reaches_the_worker(judge, hidden, worker, monkeypatch):
    asked, ask = [], worker.ask
    monkeypatch.setattr(worker, "ask", lambda request, s: asked.append(request) or ask(request, s))
    verdict = judge(GOOD, by=Checker(STOCK, hidden))
    assert verdict.passed
    assert 0 < len(json.dumps([r for r in asked if r["do"] != "load"])) < 1000
    assert verdict.message != judge(GOOD).message


def test_mutate_leaves_the_capstone_out():
    planned = trials.plan(CLONE, find_unit("15").exercises)
    assert {exercise.id for exercise, _ in planned} == {"retrain_last_layer"}


@pytest.mark.slow
def test_the_reference_checkpoint_passes_on_other_hidden_keys(judge):
    for seed in range(1, 11):
        verdict = judge(GOOD, by=Checker(STOCK, key_for([CAPSTONE], seed)))
        assert verdict.passed, verdict.message


@pytest.mark.slow
def test_on_the_same_features_erm_earns_nothing_and_dfr_everything(judge, hidden):
    """Seed 1, since the lesson's test trains seed 0."""
    rng = np.random.default_rng(1)
    model = models.SmallCNN(2, rng=rng)
    robust.fit(model, data.tinted_fashion("train"), rng)
    erm = saved(model)
    robust.retrain_last_layer(model, data.tinted_fashion("reweight"))
    for checker in (Checker(STOCK), Checker(STOCK, hidden)):
        verdict = judge(erm, by=checker)
        assert verdict.score == 0
        assert "relies on colour" in verdict.message
        assert judge(saved(model), by=checker).passed
