"""The capstone's training script, and saving a checkpoint."""

import subprocess
import sys

import numpy as np
import pytest

from solutions import data, models, robust
from solutions.robust.train import main
from tests.support import notebooks
from tests.support.answers import skeleton, solved

SMALL = {name: array[:64] for name, array in data.tinted_fashion("reweight")._asdict().items()}
BRIEFLY = ["--train", "small.npz", "--reweight", "small.npz", "--epochs", "1"]


@pytest.fixture(autouse=True)
def in_a_folder_with_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("small.npz", **SMALL)


def run_in_workspace(folder, sources):
    notebooks.make_workspace(folder, sources)
    command = [sys.executable, "-X", "utf8", "-m", "autograd.robust.train", *BRIEFLY]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def test_in_a_workspace_it_shows_a_bar_and_saves_what_the_seed_decides(tmp_path):
    done = run_in_workspace(tmp_path, solved())
    assert done.returncode == 0, done.stderr
    assert "100%" in done.stderr
    assert "coat on red" in done.stdout
    small = data.Split(**SMALL)
    same, other = (robust.train_robust(small, small, seed, epochs=1) for seed in (0, 1))
    loaded = robust.load_checkpoint("checkpoint.npz")
    np.testing.assert_equal(loaded.state_dict(), same.state_dict())
    assert not np.allclose(loaded.conv1.weight.data, other.conv1.weight.data)


def test_it_names_an_exercise_that_is_not_written(tmp_path):
    done = run_in_workspace(tmp_path, skeleton())
    assert done.returncode == 1
    assert done.stderr.strip().endswith("not written yet: train_robust.")


def test_seed_and_out_are_honoured():
    main([*BRIEFLY, "--seed", "3", "--out", "mine"])
    small = data.Split(**SMALL)
    expected = robust.train_robust(small, small, seed=3, epochs=1).state_dict()
    np.testing.assert_equal(robust.load_checkpoint("mine").state_dict(), expected)


@pytest.mark.parametrize(
    ("arguments", "arrays", "words"),
    [
        (["--train", "absent.npz"], {}, "absent.npz"),
        (["--train", __file__], {}, "not a whole .npz"),
        (["--train", "bad.npz"], {"X": SMALL["X"]}, "lacks y, g"),
        (["--train", "bad.npz"], SMALL | {"X": SMALL["X"].transpose(0, 2, 3, 1)}, "(N, 3, H, W)"),
        (["--train", "bad.npz"], SMALL | {"X": SMALL["X"].astype(np.uint8)}, "finite floats"),
        (["--reweight", "bad.npz"], SMALL | {"y": SMALL["y"] + 1}, "y must be from 0 to 1"),
        (["--reweight", "bad.npz"], SMALL | {"g": SMALL["g"][1:]}, "lengths"),
        (["--out", "absent/checkpoint.npz"], {}, "a folder that exists"),
        (["--seed", "-1"], {}, "--seed must be"),
    ],
)
def test_a_bad_call_is_refused_before_training(arguments, arrays, words, capsys):
    np.savez("bad.npz", **arrays)
    with pytest.raises(SystemExit, match="2"):
        main(["--out", "out.npz", *arguments])
    assert words in capsys.readouterr().err


def test_a_failed_save_leaves_the_old_checkpoint_whole(tmp_path, monkeypatch):
    old, diverged = models.SmallCNN(2), models.SmallCNN(2)
    robust.save_checkpoint(old, "checkpoint.npz")
    diverged.embed.bias.data[0] = np.nan
    with pytest.raises(ValueError, match=r"embed\.bias is NaN"):
        robust.save_checkpoint(diverged, "checkpoint.npz")

    def interrupted(file, **arrays):
        file.write(b"PK")
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        robust.save_checkpoint(models.SmallCNN(2), "checkpoint.npz")
    np.testing.assert_equal(robust.load_checkpoint("checkpoint.npz").state_dict(), old.state_dict())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["checkpoint.npz", "small.npz"]
