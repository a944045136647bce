"""What is listed as shared, from records that are made up here. No code is run."""

import random
from dataclasses import replace
from functools import cache
from textwrap import indent

import pytest

from grader.course.assignment import Assignment
from grader.course.sealed import Sealed
from grader.instructor.evidence import Collector, Given
from grader.instructor.grading.records import Checked, Record
from grader.instructor.sample import Blank
from grader.instructor.styles import renamed
from grader.judging.results import Report, Verdict
from tests.answers.u01_arithmetic import LOOPS
from tests.answers.u02_engine import TWO_VISITS, WORDY
from tests.support.answers import CLONE, STOCK, key_for
from tests.support.classroom import notebook, seal, write

ASSIGNMENT = Assignment(STOCK, "ps1", points={e.id: 1 for e in STOCK.select(["01-03"])})
GIVEN = Given(ASSIGNMENT)
FILE, ORDER = "autograd/ops/arithmetic.py", "topological_order"
REMARK = "# my cat walked over the keyboard at midnight and somehow it passed"
OTHER_REMARK = "# borrowed the purple crayon trick from grandma's soup recipe"
PASSAGE = (
    "Picture a tug of war in which every example grabs the same rope: recruit twice the crowd "
    "and the bias gets yanked twice as hard, so the stride has to be trimmed."
)


@cache
def blank(name):
    return Blank(CLONE, STOCK.exercise(name))


@cache
def filled(name, code=None):
    return blank(name).filled(code or blank(name).right)


def remarked(name, remark=REMARK):
    return f"{remark}\n{blank(name).right}"


def record(student, verdicts=(), sources=None, replies=None, history=None, **answers):
    code = {name: (1, filled(name, answers.get(name))) for name in ASSIGNMENT.points}
    checked = Checked(Report(0, list(verdicts)), code, None, sources)
    return Record(student, checked, replies=replies or {}, history=history)


def compare(*records, others=3, given=GIVEN, teams=()):
    everyone = {r.student: r for r in (*records, *(record(f"x{i}") for i in range(others)))}
    collector = Collector(given)
    for student, own in everyone.items():
        collector.add(own, next((team for team in teams if student in team), [student]))
    return collector.finish(everyone.get)


def listed(*records, **options):
    entries = compare(*records, **options).entries
    return [" ".join("+".join(party) for party in entry.parties) for entry in entries]


def both(**parts):
    return record("a", **parts), record("b", **parts)


def marked(excerpt):
    return " ".join(text for text, is_marked in excerpt.stretches if is_marked)


def wrong(name, mistake="0123456789ab", status="failed", diagnosis="value"):
    return Verdict(name, "01", status, 0, 1, diagnosis, message="It is 3.", mistake=mistake)


def test_a_distinctive_comment_is_quoted_however_it_is_wrapped():
    wrapped = REMARK.upper().replace(" AT ", "\n# AT ")
    evidence = compare(record("a", mul=remarked("mul")), record("b", div=remarked("div", wrapped)))
    ((shared,),) = (entry.shared for entry in evidence.entries)
    assert (shared.kind, shared.held_by, evidence.compared) == ("comment", 2, 5)
    assert [side.place for side in shared.excerpts] == ["mul", "div"]
    assert marked(shared.excerpts[0]) == REMARK[2:]


@pytest.mark.parametrize(
    "usual",
    [
        "# sum over the dimensions that were broadcast to get back the original shape",
        "# return unbroadcast(wibble * b.data, a.shape), unbroadcast(wobble * gizmo, zork.shape)",
        "# Gradienten werden hier einfach aufsummiert",
    ],
)
def test_a_usual_comment_is_not_listed(usual):
    assert listed(*both(mul=remarked("mul", usual))) == []


@pytest.mark.parametrize("others", [0, 3, 25])
def test_long_code_is_found_under_other_names_and_idioms_are_not(others):
    disguised = renamed(WORDY, "", "other_{}").replace("parents_of", "above")
    copies = record("a", **{ORDER: WORDY}), record("b", **{ORDER: disguised})
    assert listed(*copies, others=others) == ["a b"]
    assert listed(*both(**{ORDER: TWO_VISITS}), others=others) == []


@pytest.mark.parametrize("others", [0, 1, 3])
def test_a_small_class_may_agree_on_every_usual_answer(others):
    assert listed(*both(unbroadcast=LOOPS, **{ORDER: TWO_VISITS}), others=others) == []


def test_quoted_code_keeps_its_else_and_leaves_out_what_was_given():
    code = WORDY.replace("return order", "if order:\n    return order\nelse:\n    return []")
    side = compare(*both(**{ORDER: code})).entries[0].shared[0].excerpts[0]
    assert "else:" in side.text and '"""' not in side.text and "waiting" in marked(side)


def test_helpers_and_the_margin_count_but_only_in_the_assignments_files():
    helper = f"def walk(root):{indent(WORDY, '    ')}\n{filled(ORDER, 'return walk(root)')}\n"
    calling = {ORDER: "return walk(root)"}
    assert listed(*both(sources={"autograd/engine.py": helper}, **calling)) == ["a b"]
    assert listed(*both(sources={FILE: f"{REMARK}\n"})) == ["a b"]
    assert listed(*both(sources={"autograd/practice.py": f"{REMARK}\n{helper}"}, **calling)) == []


def test_three_who_share_one_thing_are_one_entry_and_the_strongest_is_first():
    ring = [record(student, mul=remarked("mul", OTHER_REMARK)) for student in "abc"]
    pair = [record(student, **{ORDER: f"{REMARK}{WORDY}"}) for student in "de"]
    assert listed(*ring, *pair) == ["d e", "a b c"]
    (shared,) = compare(*ring).entries[0].shared
    assert (shared.held_by, len(shared.excerpts)) == (3, 3)
    shuffled = random.Random(0).sample([*ring, *pair], 5)
    assert compare(*shuffled).to_text() == compare(*ring, *pair).to_text()


def test_what_much_of_the_class_has_is_not_unusual():
    records = [record(student, mul=remarked("mul")) for student in "abcdefgh"]
    assert (listed(*records[:4]), listed(*records)) == (["a b c d"], [])


def test_a_team_is_one_party():
    a, b, c = (record(student, mul=remarked("mul")) for student in "abc")
    assert listed(a, b, teams=[["a", "b"]]) == []
    assert listed(record("a"), b, c, teams=[["a", "b"]]) == ["a+b c"]


def test_rare_wrong_results_count_when_there_are_two_or_one_is_odd():
    assert listed(*both(verdicts=[wrong("mul"), wrong("exp")])) == ["a b"]
    assert listed(*both(verdicts=[wrong("exp")])) == []
    assert listed(*both(verdicts=[wrong("maximum"), wrong("minimum")])) == []
    a = record("a", [wrong("exp")], exp="return g * y * 1.37")
    b = record("b", [wrong("exp")], exp="k = 1.37 * y\nreturn k * g")
    assert listed(a, b) == ["a b"]
    assert listed(a, record("b", [wrong("exp", "another")], exp="return g * y + 1.37")) == []


@pytest.mark.parametrize(
    "kind",
    [{"mistake": "mul/swapped"}, {"status": "error"}, {"status": "timeout"}, {"diagnosis": "zero"}],
)
def test_results_that_anyone_gets_do_not_count(kind):
    assert listed(*both(verdicts=[wrong(name, **kind) for name in ("mul", "exp", "log")])) == []


def test_a_class_that_often_shares_a_slip_needs_more_of_them():
    pair = both(verdicts=[wrong("mul"), wrong("exp")])
    rest = [record(f"y{i}", [wrong("log", f"slip{i // 2}")]) for i in range(12)]
    assert (listed(*pair), listed(*pair, *rest)) == (["a b"], [])


def test_a_passage_of_a_reply_counts_unless_the_course_has_it():
    a = record("a", replies={"01-q": f"It grows. {PASSAGE}"})
    b = record("b", replies={"01-q": f"{PASSAGE} Use the mean."})
    assert marked(compare(a, b).entries[0].shared[0].excerpts[1]) == PASSAGE[:-1]
    lesson = " ".join("".join(cell["source"]) for cell in notebook()["cells"][:4])
    hints = " ".join(hint for e in ASSIGNMENT.exercises() for hint in e.hints)
    for text in (lesson, hints):
        assert listed(*both(replies={"01-q": text})) == []
        assert listed(*both(replies={"01-q": " ".join(text.split()[::-1])})) == ["a b"]


@pytest.mark.slow
def test_what_any_revision_handed_out_is_given(tmp_path):
    old = f"{OTHER_REMARK}\n{filled(ORDER, WORDY)}\n"
    assignment = replace(ASSIGNMENT, points={"add": 1, ORDER: 1})
    seal(tmp_path, assignment, key_for([], 1), {"mul": filled("mul", remarked("mul"))})
    sealed = replace(Sealed.read(tmp_path, "ps1"), given={"autograd/engine.py": [old]})
    write(Sealed.folder(tmp_path, "ps1"), sealed.files())
    book = notebook()
    book["cells"][0]["source"] = PASSAGE
    write(Sealed.folder(tmp_path, "ps1"), {"revisions/1/source/01_arithmetic.ipynb": book})
    released, unreleased = Given(assignment, tmp_path), Given(assignment)
    for parts in (
        {ORDER: WORDY},
        {"sources": {"autograd/engine.py": OTHER_REMARK}},
        {"add": remarked("add")},
        {"replies": {"01-q": PASSAGE}},
    ):
        assert listed(*both(**parts), given=unreleased) == ["a b"]
        assert listed(*both(**parts), given=released) == []


def test_an_earlier_version_is_evidence_and_says_when():
    codes = ["return g", f"{REMARK}{WORDY}", f"{REMARK}{WORDY}\n# x", TWO_VISITS]
    versions = [
        {"time": f"day {n}", "origin": "a cell", "code": filled(ORDER, code)}
        for n, code in enumerate(codes, 1)
    ]
    a, b = record("a", **{ORDER: codes[1]}), record("b", history={ORDER: versions})
    (entry,) = compare(a, b).entries
    assert sorted(shared.kind for shared in entry.shared) == ["code", "comment"]
    for mine, theirs in (shared.excerpts for shared in entry.shared):
        assert (mine.version, mine.has_history, mine.first_seen) == (None, False, None)
        assert theirs.version in (2, 3)
        assert (theirs.first_seen.version, theirs.first_seen.time) == (2, "day 2")
    assert listed(a, replace(b, history=None)) == []


def test_any_text_can_be_read():
    texts = [
        "",
        "\0",
        "def f(:",
        "(" * 5000,
        "x" + "+x" * 5000,
        '"""',
        "# \ud800 a b c",
        "'" * 9999,
    ]
    texts += ["x = 1\ry = 2\rz = 3", "x = 0x" + "f" * 9000, "# " + "$a " * 6000, "x = 1e999; y = 1"]
    history = {"mul": [{"time": text, "origin": text, "code": text} for text in texts]}
    records = [
        replace(r, checked=replace(r.checked, code={"mul": (1, text)}, sources={FILE: text}))
        for i, text in enumerate(texts)
        for r in [record(f"y{i}", replies={"01-q": text}, history=history)]
    ]
    assert listed(*records, *both(div=remarked("div"))) == ["a b"]
    assert listed(others=0) == []
