"""Which of a cell and its file wins, over notebooks, restarts and editors."""

import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course import find_exercise
from grader.errors import GradkitError
from grader.source.answers import find_definition, write_answer
from grader.student import history, saving
from grader.student.cell_rule import CellRule
from grader.student.frontend import Origin
from grader.student.session import Session
from grader.student.workspace import Workspace
from tests.support.answers import skeleton_text
from tests.support.mul import MUL, RIGHT, STUB, WRONG, answering

CELL = Origin("01.ipynb", "answer-mul", "page")
ADD = find_exercise("add")


def stub_of(exercise):
    return find_definition(skeleton_text(exercise.file), exercise.symbol)


def in_file(workspace, exercise=MUL):
    return find_definition(workspace.text(exercise.file), exercise.symbol)


def save_file(workspace, exercise, text):
    (workspace.root / exercise.file).parent.mkdir(parents=True, exist_ok=True)
    (workspace.root / exercise.file).write_text(text, encoding="utf-8")


@pytest.fixture
def rule(workspace):
    """`mul` was wrong, and has been mended in its cell."""
    rule = CellRule(Session(workspace))
    for code in (WRONG, RIGHT):
        assert rule.run(MUL, code, CELL).outcome == "written"
    return rule


def test_only_the_cell_itself_undoes_a_right_answer(workspace, rule):
    others = [CELL._replace(**{part: "another"}) for part in Origin._fields]
    for origin in others:
        rule.run(MUL, STUB, origin)
        assert "earns less" in rule.run(MUL, f"{WRONG}\nprint(1)", origin).note
    assert CellRule(rule.session).run(MUL, WRONG, CELL).outcome == "behind"
    assert in_file(workspace) == RIGHT
    run = rule.run(MUL, WRONG, CELL)
    assert in_file(workspace) == WRONG and "earned more" in next(rule.losses(MUL, run))

    rule.forget()
    assert "earns more" in rule.run(MUL, RIGHT, others[0]).note
    assert rule.run(MUL, RIGHT, CELL).outcome == "written"
    assert rule.run(MUL, WRONG, others[0], insist=True).outcome == "written"


def test_an_earlier_answer_is_called_one(rule):
    note = CellRule(rule.session).run(MUL, WRONG, CELL).note
    assert note.startswith("Nothing was saved: this code is an earlier answer of yours, and ")


def test_without_cell_ids_a_stale_duplicate_is_no_undo(workspace, rule):
    rule = CellRule(rule.session)
    assert [rule.run(MUL, code, Origin()).outcome for code in (RIGHT, WRONG)] == [
        "unchanged",
        "behind",
    ]
    for code in (answering("return g, g"), RIGHT):
        assert rule.run(MUL, code, Origin()).outcome == "written"


def test_an_editor_that_saves_late_is_not_called_newer(workspace, rule):
    save_file(workspace, MUL, workspace.text(MUL.file).replace(RIGHT, WRONG))
    note = rule.run(MUL, RIGHT, CELL).note
    assert "earns more" in note and "--save" in note and "newer" not in note


@pytest.mark.parametrize(
    "cell",
    [
        STUB.replace("        raise", "        # d(ab)/da = b\n        raise"),
        STUB.replace('"""', '"""Ask about this. ', 1),
        f"{STUB}\n\n\ndef twice(x):\n    return 2 * x",
    ],
)
def test_a_load_keeps_what_was_written_beside_a_stub(workspace, cell):
    rule = CellRule(Session(workspace))
    rule.load(MUL, STUB, CELL)
    assert not history.versions(workspace, MUL)
    assert rule.load(MUL, cell, CELL) == STUB
    assert [version.code for version in history.versions(workspace, MUL)] == [cell]


def test_restore_takes_what_a_load_replaced_only_if_it_is_an_answer(workspace, rule):
    for cell in (draft := answering("return g, g"), answering("return g *"), f"{STUB}\n# Later."):
        rule.load(MUL, cell, CELL)
    assert saving.restore(workspace, MUL).code == draft


def test_a_load_that_the_front_end_ignores_overwrites_nothing(workspace, rule):
    draft = answering("return g, g")
    assert rule.load(MUL, draft, CELL) == RIGHT
    assert rule.run(MUL, draft, CELL).outcome == "behind"
    assert rule.run(MUL, RIGHT, CELL).outcome == "unchanged"


@pytest.mark.parametrize(
    "intruder",
    [
        "def back(g, x):\n    return g",
        "unbroadcast = lambda g, shape: g",
        "def as_tensors(*x):\n    return 0",
    ],
)
def test_a_cell_that_would_cost_another_exercise_marks_says_so(workspace, intruder):
    rule, helper = (
        CellRule(Session(workspace)),
        "def back(g, x):\n    return unbroadcast(g, x.shape)",
    )
    add = stub_of(ADD).replace(
        'raise NotImplementedError("add backward")', "return back(g, a), back(g, b)"
    )
    rule.run(ADD, f"{helper}\n{add}", CELL)
    assert not rule.run(MUL, f"{helper}\n{RIGHT}", CELL).note
    before = workspace.work()
    with pytest.raises(GradkitError, match="`add` would lose marks"):
        rule.run(MUL, f"{intruder}\n{RIGHT}", CELL)
    assert workspace.work() == before
    note = rule.run(MUL, f"{intruder}\n{RIGHT}", CELL, insist=True).note
    assert "lowered the mark" in note and note.endswith("`add`.") and "`g`" not in note


def test_helper_methods_of_one_name_in_two_classes_do_not_clash(workspace):
    rule = CellRule(Worthless(workspace))
    for name in ("SGD", "Adagrad"):
        code = f"def step(self):\n    self._go()\ndef _go(self):\n    return '{name}'"
        assert rule.run(find_exercise(f"{name}.step"), code, CELL).note == ""


def test_breaking_a_need_names_the_answers_that_run_it(workspace, rule):
    unbroadcast = find_exercise("unbroadcast")
    run = rule.run(unbroadcast, "def unbroadcast(grad, shape):\n    return grad", CELL)
    assert list(rule.losses(unbroadcast, run))[-1].endswith("what runs it: `mul`.")


class Worthless(Session):
    """The answers below are only marks, which earn nothing. Checking them would take minutes."""

    def scores(self, work, exercises):
        return [0] * len(exercises)


ORIGINS = [CELL, CELL._replace(cell="duplicate"), CELL._replace(notebook="copy.ipynb")]
ACTIONS = ["type", "type", "type a helper", "rerun", "undo", "copy", "stub", "bad cell", "restart"]
ACTIONS += ["edit", "typo", "open in an editor", "save late", "restore", "reset"]
STEP = st.tuples(
    st.sampled_from(ACTIONS), st.sampled_from(["mul", "Adam.step"]), st.sampled_from(ORIGINS)
)


class Student:
    """Does things, and keeps its own account of what must follow from them."""

    def __init__(self, workspace):
        self.workspace, self.rule = workspace, CellRule(Worthless(workspace))
        self.cells, self.in_step, self.editor, self.owed = {}, {}, {}, set()

    def do(self, action, exercise, origin, mark):
        workspace, key = self.workspace, (origin, exercise)
        code = re.sub("raise NotImplementedError.*", f"return {mark}", stub_of(exercise))
        typed, text = self.cells.setdefault(key, [stub_of(exercise)]), workspace.text(exercise.file)
        if action.startswith("type"):
            typed.append(f"def helper():\n    return helper_{mark}\n" * ("helper" in action) + code)
            self.run(key)
            assert in_file(workspace, exercise) == code
            self.owed |= {mark, f"helper_{mark}"} if "helper" in action else {mark}
        elif action in ("rerun", "undo", "copy", "stub"):
            earlier = {"undo": typed[-2:][0], "stub": typed[0], "rerun": typed[-1]}
            typed.append(earlier.get(action) or self.cells.get((CELL, exercise), typed)[-1])
            self.run_old_code(key)
        elif action == "bad cell":
            with pytest.raises(GradkitError):
                self.rule.run(exercise, f"{code}(", origin)
        elif action == "restart":
            self.rule, self.in_step = CellRule(self.rule.session), {}
        elif action == "open in an editor":
            self.editor[exercise] = text
        elif action == "save late":
            self.type_over(exercise, self.editor.get(exercise, text))
        elif action in ("edit", "typo"):
            written = write_answer(text, exercise, code)
            self.type_over(exercise, written.replace(mark, mark + " (" * (action == "typo")))
            self.owed.add(mark)
        elif action == "reset":
            saving.reset(workspace, exercise)
        elif saved := history.versions(workspace, exercise):
            saving.restore(workspace, exercise, saved[0].number)

    def run(self, key):
        origin, exercise = key
        run = self.rule.run(exercise, code := self.cells[key][-1], origin)
        if run.outcome != "behind":
            self.in_step[key] = code
        return run

    def run_old_code(self, key):
        """It changes an answer only in a cell that had that very answer, and says so otherwise."""
        exercise, code = key[1], self.cells[key][-1]
        before, known = in_file(self.workspace, exercise), self.in_step.get(key, "")
        run, after = self.run(key), in_file(self.workspace, exercise)
        assert code.endswith(after) or (after == before and run.note)
        if before != stub_of(exercise) and not known.endswith(before):
            assert after == before
        elif code != stub_of(exercise) and "helper" not in known:
            assert code.endswith(after)

    def type_over(self, exercise, text):
        """What is typed over in an editor is gone, unless gradkit has seen it."""
        save_file(self.workspace, exercise, text)
        self.owed -= {mark for mark in self.owed if mark not in self.kept()} - self.from_cells()

    def from_cells(self):
        typed = "".join(code for codes in self.cells.values() for code in codes)
        return {mark for mark in self.owed if mark in typed}

    def kept(self):
        exercises = [find_exercise(name) for name in ("mul", "Adam.step")]
        codes = (v.code for e in exercises for v in history.versions(self.workspace, e))
        return "".join([*codes, *(self.workspace.text(e.file) for e in exercises)])


@pytest.mark.slow
@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(STEP, min_size=6, max_size=14))
def test_no_sequence_loses_an_answer_or_brings_one_back_unasked(steps):
    with tempfile.TemporaryDirectory() as folder:
        student = Student(Workspace(Path(folder)))
        for number, (action, name, origin) in enumerate(steps):
            student.do(action, find_exercise(name), origin, f"answer_{number}_")
            assert {mark for mark in student.owed if mark not in student.kept()} == set()
            assert in_file(student.workspace, find_exercise("power"))
