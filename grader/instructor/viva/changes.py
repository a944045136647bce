"""The third question: one line has been changed, so what breaks, and when?"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...course import Extreme, Gradient, Kink, Probe
from ...course.variations import Float32, Strided
from ...judging.cases import Case
from ...judging.failure import table
from ...running.probing import Reply
from ...source.editing.changes import changes
from ...source.editing.draft import Draft
from . import listing
from .answer import Answer, Hung
from .code import Code, tidied
from .drawing import Round, round_case
from .questions import Key, Offer, Question

_MOST_EDITS = 24
# Of changes that are no better than the first. A team-mate may have that one.
_MOST_SPARE = 4
_LOOP_SECONDS = 0.5
_MOST_NAMED = 6
# Nobody would make these, or they move more than one line.
_UNLIKELY = ("fixed", "once", "sequence", "indentation", "dtype", "argument")
# These say that the changed line is nonsense, and nothing about the mathematics.
_NONSENSE = ("NameError", "UnboundLocalError", "AttributeError", "TypeError", "SyntaxError")
_ABOUT_ARRAYS = re.compile(r"shape|broadcast|dimension|axis|axes|size|bounds|range|zero")
_ODD_NUMBER = re.compile(r"^\(-?\d*\.\d{5,}\)$")
_TIMES_ZERO = re.compile(r"\* 0(?![\w.])|(?<![\w.])0 \*")
_NO_PROBE = "on none of the probes that their code passes. Special values may: judge the reasoning"
_SMALL = ((2, 2), (3, 2), (2, None), (3, None))


class _Change(NamedTuple):
    """`text` is the whole function, and `line` is the one of it that differs, from 1."""

    draft: Draft
    text: str
    line: int
    kind: str

    @property
    def instead(self) -> list[object]:
        return [self.draft.symbol, self.text, _LOOP_SECONDS]


def offers(answer: Answer, rng: np.random.Generator, rows: int) -> Iterator[Offer]:
    """A change is judged only on the probes that the code passes without it."""
    probes = [probe for probe in answer.exercise.code_probes if _passes_as_it_is(answer, probe)]
    if not any(map(_has_elements, probes)):
        return
    stops = 0
    offered: list[int] = []
    for change in _changes(answer.code, rng)[:_MOST_EDITS]:
        line = answer.code.line_of(change.draft, change.line)
        now = change.text.split("\n")[change.line - 1]
        lines = listing.around(answer.code, rows, line, now)
        if not lines or (answer.is_task and len(lines) < len(answer.code.lines)):
            continue
        broken = _broken(answer, change, probes)
        if (stops := stops + (not answer.prober.worker.running)) > 1:
            return
        if not broken:
            continue
        # One variable in place of another is seldom a slip that anyone makes.
        # A task's probes differ only in their lengths, so to prefer a "when" would leave one edit.
        flaws = (0 if answer.is_task else _flaws(probes, broken)) + (change.kind == "value")
        if sum(earlier <= flaws for earlier in offered) >= _MOST_SPARE:
            continue
        offered.append(flaws)
        prompt = (
            f"Line {line} is not as you wrote it. What breaks now, and on which inputs? "
            "Are there any on which it still works?"
        )
        question = Question("change", answer.exercise.id, prompt, lines)
        yield Offer(flaws, change.text, question, _key(answer, change, probes, broken, rng))


def _changes(code: Code, rng: np.random.Generator) -> list[_Change]:
    """Shuffled, with each kind of edit taking its turn: some kinds have far more than others."""
    edits = [(draft, e) for draft in code.drafts for e in changes(draft) if e.kind not in _UNLIKELY]
    found: dict[str, dict[str, _Change]] = {}
    for place in rng.permutation(len(edits))[:300]:
        draft, edit = edits[place]
        if len(own := found.setdefault(edit.kind, {})) >= 6 or _ODD_NUMBER.search(edit.text):
            continue
        with suppress(SyntaxError, ValueError):
            text = tidied(draft.edited(edit))
            pairs = enumerate(zip(draft.lines, text.split("\n"), strict=True), 1)
            (line,) = (number for number, (before, after) in pairs if before != after)
            if not _TIMES_ZERO.search(text.split("\n")[line - 1]):
                own[text] = _Change(draft, text, line, edit.kind)
    turns = [pair for own in found.values() for pair in enumerate(own.values())]
    return list({c.text: c for _, c in sorted(turns, key=lambda pair: pair[0])}.values())


def _passes_as_it_is(answer: Answer, probe: Probe) -> bool:
    if not answer.verdict.probes.get(probe.label):
        return False
    reply = answer.ask(probe, case := answer.usual(probe))
    if "stopped" in reply:
        raise Hung
    return answer.prober.passes(probe, case, reply)


def _broken(answer: Answer, change: _Change, probes: Sequence[Probe]) -> list[Probe]:
    """The probes that it fails. Empty too if the change is no use as a question."""
    broken = []
    for probe in probes:
        reply = answer.ask(probe, case := answer.usual(probe), instead=change.instead)
        if "stopped" in reply or _raised(reply) in (*_NONSENSE, "OutOfTime", "MemoryError"):
            return []
        if _raised(reply) == "ValueError" and not _ABOUT_ARRAYS.search(_message(reply)):
            return []
        if not answer.prober.passes(probe, case, reply):
            broken.append(probe)
    return broken


def _raised(reply: Reply) -> str:
    return str(reply.get("raised", {}).get("type", ""))


def _message(reply: Reply) -> str:
    return str(reply["raised"].get("message"))[:200]


def _has_elements(probe: Probe) -> bool:
    return not probe.label.startswith("empty")


def _is_ordinary(probe: Probe) -> bool:
    return _has_elements(probe) and not isinstance(probe, Extreme | Float32 | Strided)


def _flaws(probes: Sequence[Probe], broken: Sequence[Probe]) -> int:
    """The best change works in the plain case, and breaks in another that is easy to think of."""
    # On a kink many answers pass, so that one does is no sign that it works.
    working = [p for p in probes if p not in broken and _is_ordinary(p) and type(p) is not Kink]
    if not any(map(_is_ordinary, broken)):
        return 4
    if not working:
        return 3
    return 0 if probes[0] in working or len(working) > len(probes) / 3 else 1


def _key(
    answer: Answer,
    change: _Change,
    probes: Sequence[Probe],
    broken: Sequence[Probe],
    rng: np.random.Generator,
) -> Key:
    first = next(filter(_is_ordinary, broken), broken[0])
    case = _smallest(answer, change, first, rng)
    reply = answer.ask(first, case, instead=change.instead)
    if error := _raised(reply):
        what = f"It raises {error}: {_message(reply)}"
        example = table([*case.arguments, *(("g", g) for g in case.upstreams[:1])])
    else:
        failure = answer.prober.sighting(answer.exercise, first, case, reply, True).failure
        what = f"The checker would say: {failure.cause[:400]}" if failure else "A probe fails."
        is_about_values = failure and failure.evidence and failure.evidence.wrong is not None
        if is_about_values and case.upstreams and case.inputs[1:] and " right." not in what:
            what += " No other gradient is right either."
        example = re.sub(r"(?m)^( *)yours", r"\1gives", failure.detail if failure else "")
    working = [probe for probe in probes if probe not in broken]
    failing = [probe for probe in answer.exercise.code_probes if probe not in probes]
    notes = [
        ("What breaks", what),
        ("It breaks when", _when(broken)),
        ("It still works when", _when(working, answer) or _NO_PROBE),
        *([("Even unchanged, it fails when", _when(failing))] if failing else []),
        ("In grading", answer.standing),
    ]
    wrote = change.draft.lines[change.line - 1].strip()
    lines = [line[:110] for line in example.split("\n")]
    shown = "\n".join([f"On the probe '{first.label}':", *lines[:24], *["…"] * (len(lines) > 24)])
    return Key([("they wrote", wrote)], notes=notes, example=shown if example else "")


def _smallest(answer: Answer, change: _Change, probe: Probe, rng: np.random.Generator) -> Case:
    """Inputs on which the student's code is right and the changed code is not."""
    usual = answer.usual(probe)
    if not (isinstance(probe, Gradient) and answer.forward_is_given):
        return usual
    for longest, axes in _SMALL:
        if case := round_case(probe, answer.target(probe), Round(rng, longest, axes), 30):
            ways = (answer.ask(probe, case), answer.ask(probe, case, instead=change.instead))
            if [answer.prober.passes(probe, case, reply) for reply in ways] == [True, False]:
                return case
    return usual


def _when(probes: Sequence[Probe], tried_by: Answer | None = None) -> str:
    """That one input works says little of others of its kind, so `tried_by` gives its shapes."""

    def described(probe: Probe) -> str:
        label = "the case is the plain one" if probe.label == "plain" else f"probe '{probe.label}'"
        inputs = tried_by.usual(probe).inputs if tried_by and probe.asks_for == "backward" else ()
        shapes = ", ".join(f"{name} {x.shape}" for name, x in inputs)
        return (probe.until or label) + f" (tried: {shapes})" * bool(inputs[1:])

    # An unusual array comes with broadcasting or an axis, which is then the more likely cause.
    telling = [p for p in probes if _is_ordinary(p) and not p.until.startswith("the lengths are")]
    said = list(dict.fromkeys(map(described, telling or probes)))
    rest = len(said) - _MOST_NAMED
    return "; ".join([*said[:_MOST_NAMED], *[f"and {rest} more"] * (rest > 0)])
