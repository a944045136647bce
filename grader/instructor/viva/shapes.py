"""The second question: what is the shape of this value?"""

import ast
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from . import listing
from .answer import Answer, Run
from .drawing import Resized
from .questions import Fact, Key, Line, Offer, Question
from .trace import Event, Trace, calls, operands, parts, saved
from .values import of_shape, outlined

_PROBES = 10
_LONGEST = 70
_COUNTING = ("nonzero", "flatnonzero", "argwhere", "unique", "bincount", "compress")


def offers(answer: Answer, rng: np.random.Generator, rows: int) -> Iterator[Offer]:
    probes = answer.rule_probes or answer.exercise.code_probes
    for place in rng.permutation(len(probes))[:_PROBES]:
        probe = probes[place]
        # Only an op's forward pass can say whether other lengths make sense.
        case = answer.drawn(probe, Resized.at_random(rng)) if answer.rule_probes else None
        if not (run := answer.watch(probe, case or answer.usual(probe))):
            continue
        if answer.rule_probes and listing.leaves_room(answer.code, rows):
            yield from _of_rule(answer, run, rng, rows)
        else:
            yield from _of_function(answer, run.trace, rng, rows)


def _of_rule(answer: Answer, run: Run, rng: np.random.Generator, rows: int) -> Iterator[Offer]:
    code = answer.code
    given = [(name, outlined(value)) for name, value in run.case.arguments]
    fit = listing.whole
    if code.hides_a_step or not fit(code, rows - listing.height_of(given)):
        kept = [(event.site.text, event.outline) for event in saved(code, run.trace)]
        if not (code.hides_a_step or all(outline for _, outline in kept)):
            return
        names = dict(given)
        given += [
            (name + " (by then)" * (name in names), outline)
            for name, outline in kept
            if outline and names.get(name) != outline
        ]
        given.append((code.upstream, outlined(run.case.upstreams[0])))
        fit = listing.own_part if all(outline for _, outline in kept) else listing.whole
    for event in _candidates(_foreseeable(run.trace), rng):
        if lines := fit(code, rows - listing.height_of(given), event.site.line):
            yield _offer(answer, event, run.trace, "The op is called with these.", lines, given)


def _of_function(
    answer: Answer, trace: Trace, rng: np.random.Generator, rows: int
) -> Iterator[Offer]:
    """From the arguments if they say enough, and else from the variables of one line."""
    code = answer.code
    arguments, steps = next(calls(code, trace), ((), ()))
    given = _outlines([*arguments, *saved(code, steps)])
    for event in _candidates(_foreseeable(steps), rng) if given else ():
        if lines := listing.whole(code, rows - listing.height_of(given), event.site.line):
            yield _offer(answer, event, steps, "It is called with these.", lines, given)
    for event in _candidates(trace, rng):
        split = operands(event, inside := parts(trace, trace.index(event)))
        if any(map(_follows_values, (*inside, event))):
            continue
        if not (split and (given := _outlines(split[0]))):
            continue
        if lines := listing.around(code, rows - listing.height_of(given), event.site.line):
            yield _offer(
                answer, event, [event], "The marked line is reached with these.", lines, given
            )


def _foreseeable(trace: Trace) -> Trace:
    return list(takewhile(lambda event: not _follows_values(event), trace))


def _follows_values(event: Event) -> bool:
    """Whether shapes from here on may depend on values, which the sheet does not give."""
    node, parent = event.site.node, event.site.parent
    if event.is_mask and isinstance(parent, ast.Subscript | ast.Tuple):
        return node is not getattr(parent, "value", None)
    name = getattr(getattr(node, "func", None), "attr", "")
    return name in _COUNTING or (name == "where" and len(getattr(node, "args", ())) == 1)


def _outlines(events: Trace) -> list[Fact]:
    """Empty unless each of them can be described."""
    found: dict[str, str] = {}
    for event in events:
        if event.outline is None:
            return []
        found.setdefault(event.site.text, event.outline)
    return list(found.items())


def _candidates(trace: Trace, rng: np.random.Generator) -> list[Event]:
    """The first value of each expression that makes an array."""
    first: dict[tuple[int, str], Event] = {}
    for event in trace:
        first.setdefault((event.site.line, event.site.text), event)
    found = [
        event
        for event in first.values()
        if event.shape is not None and len(event.site.text) <= _LONGEST and _is_computed(event)
    ]
    return [found[place] for place in rng.permutation(len(found))]


def _is_computed(event: Event) -> bool:
    node = event.site.node
    if isinstance(node, ast.Subscript):
        return not isinstance(getattr(node.slice, "value", None), str)
    return event.is_operation or getattr(node, "attr", "") in ("T", "mT")


def _offer(
    answer: Answer, event: Event, trace: Trace, lead: str, lines: list[Line], given: list[Fact]
) -> Offer:
    site, shape = event.site, event.shape
    assert shape is not None
    is_repeated = sum(other.site is site for other in trace) > 1
    prompt = (
        f"{lead} What is the shape of `{site.text}` in line {site.line}"
        f"{', the first time' * is_repeated}? Say why."
    )
    can_be_copied = any(text in (of_shape(shape), str(shape)) for _, text in given)
    flaws = 3 * can_be_copied + 2 * (0 in shape) + (max(shape, default=1) == 1)
    key = Key([("shape", str(shape))], notes=[("In grading", answer.standing)])
    question = Question("shape", answer.exercise.id, prompt, lines, given)
    return Offer(flaws, ascii((site.text, given)), question, key)
