"""Ten times the text is ten times the work, and a notebook's outputs cost no memory."""

import ast
import json
import sys
import tracemalloc
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course import select
from grader.errors import GradkitError
from grader.source.answers import find_definition
from grader.source.cells import attempts, fill_stubs, read_notebook
from grader.source.work import Work
from grader.student.merging import merge_notebooks
from tests.support.answers import skeleton_text, solved
from tests.support.mul import MUL, RIGHT, WRONG

PASTES = {
    "log": "epoch {0}: loss 0.{0} (took {0} ms)\n",
    "code that raises": "loss_{0}\n",
    "traceback": 'Traceback (most recent call last):\n  File "a.py", line {0}\n    f({0})\n',
    "indented": "    step {0} is done\n",
    "array": "[[{0}. 2.]\n [3. 4.]]\n",
    "definitions": "def f{0}(x):\n    return f{0}1(x)\n",
    "open brackets": "f({0}, [\n",
    "open quotes": "x = {0} ''' it's\n",
}
SEEDED = settings(max_examples=100, deadline=None, derandomize=True, database=None)
_serial = count()


def paste(kind, times):
    return f"# {next(_serial)}\n" + "".join(map(PASTES[kind].format, range(times)))


def cell(source, **fields):
    return {"cell_type": "code", "metadata": {}, "source": source} | fields


def work_of(monkeypatch, function):
    """The characters that it hands to the parser, and the calls that it makes."""
    characters, calls, parse = [], count(), ast.parse
    with monkeypatch.context() as patch:
        patch.setattr(ast, "parse", lambda text: characters.append(len(text)) or parse(text))
        sys.setprofile(lambda *_: next(calls))
        try:
            function()
        finally:
            sys.setprofile(None)
    return sum(characters), next(calls)


@pytest.mark.parametrize("kind", PASTES)
def test_ten_times_the_paste_is_at_most_ten_times_the_work(monkeypatch, kind):
    def read(times):
        text = skeleton_text(MUL.file).replace("def mul(", f"{paste(kind, times)}\ndef mul(")
        book = {"cells": [cell(f"%%exercise mul\n{RIGHT}\n\n{paste(kind, times)}")]}
        filled, _ = fill_stubs({MUL.file: text}, [book], [MUL])
        assert find_definition(filled[MUL.file], "mul").startswith(RIGHT)

    short, long = (work_of(monkeypatch, lambda n=n: read(n)) for n in (30, 300))
    assert all(a < b < 11 * a for a, b in zip(short, long, strict=True))


@pytest.mark.parametrize("kind", ["log", "code that raises", "traceback"])
def test_the_answers_around_a_long_paste_count_and_a_typo_is_still_named(checker, worker, kind):
    text = solved()[MUL.file].replace("def div(", "def div((")
    text = text.replace("def mul(", f"{paste(kind, 1500)}ONE = 1\n{paste(kind, 1500)}\ndef mul(")
    text = text.replace("g * b.data", "ONE * g * b.data")
    report = checker.check(Work(solved() | {MUL.file: text}), select(["01"]), worker)
    (verdict,) = [verdict for verdict in report.exercises if not verdict.passed]
    assert verdict.id == "div" and "def div((" in verdict.message
    assert 2 <= len(report.notes) <= 6


def test_the_last_attempt_among_many_cells_counts_and_the_others_are_not_parsed(monkeypatch):
    cells = [cell(f"%%exercise mul\n{WRONG}\n# {i}") for i in range(1000)]
    book = {"cells": [*cells, cell(f"%%exercise mul\n{RIGHT}")]}
    assert work_of(monkeypatch, lambda: attempts(book, [MUL]))[0] < 20 * len(WRONG)
    assert attempts(book, [MUL]) == {MUL: RIGHT}


TEXT = st.text('ab"\\[]{},: \né😀', max_size=8) | st.sampled_from(["outputs", "cells", ',"outputs'])
VALUES = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.dictionaries(TEXT, VALUES, max_size=2)
FIELDS = {"source": VALUES, "attachments": OBJECTS, "metadata": OBJECTS, "id": VALUES}
CELLS = st.fixed_dictionaries({"outputs": st.lists(VALUES, max_size=2)}, optional=FIELDS)
BOOKS = st.fixed_dictionaries({"metadata": OBJECTS, "cells": st.lists(CELLS, max_size=3)})


@SEEDED
@given(BOOKS, st.sampled_from([None, 1]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_the_reader_agrees_with_json_on_all_but_outputs(book, indent, encoding):
    raw = json.dumps(book, indent=indent, ensure_ascii=False).encode(encoding)
    assert read_notebook(raw, "a", outputs=True) == book
    bare = book | {"cells": [cell | {"outputs": []} for cell in book["cells"]]}
    assert read_notebook(raw, "a") == bare
    assert attempts(bare, [MUL]) == {}


def test_a_notebook_that_is_cut_anywhere_is_refused():
    outputs = [{"data": {"text/plain": ["]}\\", '"'], "deep": [[[[[1]]]]]}}]
    raw = json.dumps({"cells": [cell("x", outputs=outputs)], "metadata": {}}).encode()
    assert read_notebook(raw, "a")["cells"] == [cell("x", outputs=[])]
    for length in range(len(raw)):
        with pytest.raises(GradkitError, match="a is not a whole notebook"):
            read_notebook(raw[:length], "a")


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        (b"<html>", "not a whole notebook"),
        (b"[" * 100_000, "not a whole notebook"),
        (b'{"cells": {}}', "no cells"),
        (b'{"cells": [1]}', "not objects"),
        (b'{"worksheets": [{"cells": []}], "nbformat": 3}', "format 3"),
    ],
    ids=["html", "brackets", "object", "number", "old"],
)
def test_what_is_no_notebook_is_refused_clearly(raw, words):
    with pytest.raises(GradkitError, match=words):
        read_notebook(raw, "a")


def test_fields_of_the_wrong_type_cost_no_other_cell():
    odd = [cell(None), cell(3), cell({}), cell("x", metadata=[]), cell("x", cell_type=[])]
    raw = json.dumps({"cells": [*odd, cell(f"%%exercise mul\n{RIGHT}")], "metadata": [1]}).encode()
    book = read_notebook(raw, "a")
    assert attempts(merge_notebooks(book, {"cells": []}, [MUL]), [MUL]) == {MUL: RIGHT}


@pytest.mark.parametrize("text", [["12\n"] * 100_000, "12\n" * 300_000], ids=["lines", "string"])
def test_outputs_take_no_memory_unless_they_are_asked_for(text):
    raw = json.dumps({"cells": [cell("x", outputs=[{"text": text}])]}).encode()
    peaks = []
    for outputs in (False, True):
        tracemalloc.start()
        read_notebook(raw, "a", outputs)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[0] < len(raw) / 5 < len(raw) < peaks[1]
