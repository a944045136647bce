import pytest

from grader.course import select
from grader.source.answers import find_definition
from grader.source.cells import source_of
from grader.student.merging import merge_notebooks

(MUL,) = select(["mul"])
STUB = f"%%exercise mul\n{find_definition(MUL.skeleton.text(MUL.file), 'mul')}"
NOTED = STUB.replace("        raise", "        # dy/da is b\n        raise")
REWORDED = STUB.replace('"""', '"""New. ', 1)


def merged(mine, *fresh):
    def notebook(*sources):
        return {"cells": [{"cell_type": "code", "metadata": {}, "source": s} for s in sources]}

    return list(map(source_of, merge_notebooks(notebook(mine), notebook(*fresh), [MUL])["cells"]))


@pytest.mark.parametrize(
    "fresh, expected",
    [([STUB], NOTED), ([REWORDED], f"{REWORDED}\n\n# dy/da is b"), ([], NOTED)],
    ids=["same", "reworded", "gone"],
)
def test_a_comment_in_an_unanswered_cell_is_kept_once(fresh, expected):
    assert merged(NOTED, *fresh) == merged(expected, *fresh) == [expected] != [STUB]
    assert merged(STUB, *fresh) == fresh
