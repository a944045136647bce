"""Searching the student's copy for what must stay hidden."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping

from ...course.key import AnswerKey
from ...course.model_answers import model_answers
from ...course.sealed import Sealed
from ...files import decode, read_text
from ..building.generate import public_key
from ..building.skeleton import answer, definition, make_skeleton, regions
from ..building.sources import Sources
from ..building.wrong_answers import listing_of

# A shorter answer, such as `return -g`, turns up innocently. It counts only within its function.
_TELLING_LENGTH = 60


def find_leaks(
    files: Mapping[str, bytes], sources: Sources, sealed: Sealed, with_answers: bool = False
) -> list[str]:
    """What each file gives away. `with_answers` lets it hold the written questions' answers."""
    secrets = dict(_solutions(sources, sealed)) | dict(_key(sealed.key, public_key(sources)))
    secrets |= dict(_mistakes(sources, sealed)) | dict(_model_answers(sources, with_answers))
    texts = {name: _squeeze(text) for name, text in _texts(files)}
    everything = "\n".join(texts.values())
    return list(
        dict.fromkeys(
            f"{name} holds {what}"
            for secret, what in secrets.items()
            if secret in everything
            for name, text in texts.items()
            if secret in text
        )
    )


def _solutions(sources: Sources, sealed: Sealed) -> Iterator[tuple[str, str]]:
    """Those of the units that are not released too."""
    skeleton = sources.skeleton_sources(sealed.assignment.provided)
    given = _squeeze("".join(skeleton.values()))
    shown = {*sealed.assignment.provided, *sources.syllabus.dropped}
    for text in Sources(sources.syllabus).marked.values():
        solved = make_skeleton(text, [region.symbol for region in regions(text)])
        for region in (region for region in regions(text) if region.symbol not in shown):
            what, code = f"the solution of {region.symbol}", _squeeze(answer(text, region))
            yield _squeeze(definition(text, region.symbol)), what
            yield _squeeze(definition(solved, region.symbol)), what
            if len(code) >= _TELLING_LENGTH and code not in given:
                yield code, what


def _mistakes(sources: Sources, sealed: Sealed) -> Iterator[tuple[str, str]]:
    """A wrong answer is one step from the right one, so only its outputs may ship."""
    given = _squeeze("".join(sources.skeleton_sources(sealed.assignment.provided).values()))
    for unit in sorted(sources.units):
        if listing := listing_of(sources, unit):
            listed = read_text(listing.path).rpartition("\nMISTAKES")
            yield _squeeze("".join(listed[1:])), f"the wrong answers of {listing.place}"
        for name, wrongs in listing.mistakes.items() if listing else ():
            codes = (code for w in wrongs for a in w.answers for code in getattr(a, "texts", [a]))
            for code in map(_squeeze, codes):
                if len(code) >= _TELLING_LENGTH and code not in given:
                    yield code, f"a wrong answer to {name}, which is close to the right one"


def _model_answers(sources: Sources, are_shown: bool) -> Iterator[tuple[str, str]]:
    for unit in sources.outline.order:
        for name, model in model_answers(sources.outline, unit).items():
            parts = {"marking scheme": model.marking, "model answer": model.text * (not are_shown)}
            for what, text in parts.items():
                if len(_squeeze(text)) >= _TELLING_LENGTH:
                    yield _squeeze(text), f"the {what} for {name}"


def _key(key: AnswerKey, public: AnswerKey) -> Iterator[tuple[str, str]]:
    yield str(key.seed), "the secret seed"
    # A probe with fixed inputs has the same entry under every seed, which is no secret.
    known = _squeeze(public.to_text())
    for entry in key.entries.values():
        if (text := _squeeze(json.dumps(entry))) not in known:
            yield text, "part of the answer key"


def _texts(files: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """The text of each file, looking inside archives and reading notebooks by their cells."""
    for name, content in files.items():
        if not name.endswith(".npz") and zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                members = {f"{name}/{m}": archive.read(m) for m in archive.namelist()}
            yield from _texts(members)
        elif not name.endswith(".npz"):
            text = decode(content)
            yield name, text + (_cells(text) if name.endswith(".ipynb") else "")


def _cells(notebook: str) -> str:
    try:
        return "".join("".join(cell["source"]) for cell in json.loads(notebook)["cells"])
    except (ValueError, KeyError, TypeError):
        return ""


def _squeeze(text: str) -> str:
    return "".join(text.split())
