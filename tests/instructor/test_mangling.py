"""A right submission, mangled as students do it, gets full marks or is sent for review."""

import copy
import gzip
import html
import random
from textwrap import indent

import pytest

from grader.source.cells import answer_in, source_of
from tests.support.answers import skeleton
from tests.support.classroom import (
    FILE,
    FULL,
    as_bytes,
    done,
    grade,
    notebook,
    tarred,
    under,
    write,
    zipped,
)

BOOK = "01_arithmetic.ipynb"
NEEDED = (FILE, "autograd/__init__.py", "autograd/engine.py")


def a_right_submission(rng):
    """With its answers in the files, in the notebook, or in both."""
    files, cells = rng.choice([(done(), skeleton()), (skeleton(), done()), (done(), done())])
    return {name: files[name] for name in NEEDED} | {BOOK: notebook(cells)}


def retype(rng, files):
    for book in (content for content in files.values() if isinstance(content, dict)):
        for cell in [cell for cell in book["cells"] if answer_in(cell) and rng.random() < 0.4]:
            code, magic = answer_in(cell)[1], source_of(cell).partition("\n")[0]
            kind, text = rng.choice(
                [
                    ("markdown", source_of(cell)),
                    ("markdown", f"My answer:\n\n```python\n{code}\n```"),
                    ("markdown", f"My answer:\n\n{indent(code, '    ')}"),
                    ("raw", code),
                    ("code", code),
                    ("code", f"import numpy as np\n{magic}\n{code}"),
                    ("code", f"{magic[1:]}\n{code}"),
                    ("code", f"%%exercise\n{code}"),
                    ("code", f"{magic}s\n{code}"),
                    ("code", f"%%time\n{source_of(cell)}"),
                    ("code", indent(code, "  ").replace("    ", "\t")),
                    ("markdown", code.replace("    ", "\xa0" * 4)),
                    ("markdown", " ".join(code.split())),
                ]
            )
            if rng.random() < 0.5:
                cell |= {"cell_type": kind, "source": text}
            else:
                book["cells"].remove(cell)
                book["cells"].insert(
                    rng.randrange(len(book["cells"])), {"cell_type": kind, "source": text}
                )
    return files


def rename(rng, files):
    """One file gets another name or place. What was handed out may come back beside it."""
    name = rng.choice([name for name in files if not name.endswith(("__init__.py", "engine.py"))])
    stem, _, suffix = name.rpartition(".")
    base = stem.rpartition("/")[2]
    names = [f"{stem} (1).{suffix}", f"{stem} - Copy.{suffix}", f"{name}.txt", f"{name}.bak", stem]
    names += [f"{base}.{suffix}", f"{stem.upper()}.{suffix}", f"{stem}.{suffix.upper()}"]
    names += [f"done/{base}.{suffix}", f"tests/{base}.{suffix}", f"autograd/final.{suffix}"]
    blank = {FILE: skeleton()[FILE], BOOK: notebook(skeleton())}
    files[rng.choice(names) or "a"] = files.pop(name)
    return ({name: blank[name]} if name in blank and rng.random() < 0.5 else {}) | files


def convert(rng, files):
    name = rng.choice(list(files))
    content = files.pop(name)
    if isinstance(content, dict):
        text = "\n\n".join(map(source_of, content["cells"]))
    else:
        text = as_bytes(content).decode("latin-1")
    forms = {
        f"{name}.gz": gzip.compress(as_bytes(content), mtime=0),
        f"{name}.html": f"<pre>{html.escape(text)}</pre>",
        f"{name}.md": f"```\n{text}\n```".encode("utf-16"),
        f"{name}.pdf": b"%PDF-1.7",
    }
    forms = {name: content} if isinstance(content, bytes) else forms
    return files | dict([rng.choice(list(forms.items()))])


def nest(rng, files):
    return under(rng.choice(["ps1", "New folder/ps1 (2)", "autograd", "solutions", "a.zip"]), files)


def archive(rng, files):
    content = rng.choice([zipped, tarred, lambda f: tarred(f, ""), lambda f: tarred(f, "xz")])(
        files
    )
    return {rng.choice(["work.zip", "work.tar.gz", "work", "work.txt", "work.ipynb"]): content}


def mangled(seed):
    rng = random.Random(seed)
    files = copy.deepcopy(a_right_submission(rng))
    steps = [retype, retype, rename, rename, convert, nest, archive, nest, archive]
    for step in (step for step in steps if rng.random() < 0.45):
        files = step(rng, files)
    return files


@pytest.mark.parametrize(
    "seeds", [range(8), pytest.param(range(8, 120), marks=pytest.mark.slow)], ids=["some", "more"]
)
def test_full_marks_or_review(seeds, tmp_path):
    for seed in seeds:
        write(tmp_path / "in", under(f"s{seed}", mangled(seed)))
    batch = grade(tmp_path / "in", tmp_path / "out", "--sandbox", "off")
    marks = {seed: batch.mark(f"s{seed}") for seed in seeds}
    assert {s: m for s, m in marks.items() if m[0] != FULL and m[1] != "review"} == {}
    assert sum(mark == (FULL, "graded") for mark in marks.values()) > len(seeds) / 2
