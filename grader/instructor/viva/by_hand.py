"""The first question: work this out by hand, on small numbers."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...judging.inputs import Array, Wrt
from ...judging.rules import per_input
from . import listing
from .answer import Answer, Run
from .drawing import Round, round_case
from .questions import Fact, Key, Line, Offer, Question
from .trace import Event, Trace, calls, operands, parts, saved
from .values import alike, is_round, numbers_in, written

_DRAWS, _PROBES = 40, 10
# For each draw in turn: the longest axis, and the most axes.
_SIZES = ((2, 2), (3, 1), (3, 2), (2, None), (2, 1), (3, None))
_MOST_INPUTS, _MOST_TOLD, _MOST_ASKED = 20, 36, 9
# Operations on single numbers: an easy question's, and the most, with round numbers and without.
_EASY, _MOST_EXACT, _MOST_ROUNDED = 30, 70, 24
_TABULATED = {
    *("exp", "expm1", "exp2", "log", "log1p", "log2", "log10", "logaddexp", "sqrt", "cbrt", "erf"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "arctan", "erfc", "expit", "sigmoid", "hypot"),
}
_ROUNDED = " Two digits are enough."


def offers(answer: Answer, rng: np.random.Generator, rows: int) -> Iterator[Offer]:
    if answer.rule_probes:
        yield from _of_rule(answer, rng, rows)
        return
    probes = answer.exercise.code_probes
    for place in rng.permutation(len(probes))[:_PROBES]:
        if run := answer.watch(probes[place], answer.drawn(probes[place], Round(rng))):
            yield from _of_function(answer, run.trace, rng, rows)
            yield from _of_expression(answer, run.trace, rng, rows)


def _of_rule(answer: Answer, rng: np.random.Generator, rows: int) -> Iterator[Offer]:
    probes = answer.rule_probes
    for turn in range(_DRAWS):
        probe, (longest, axes) = probes[rng.integers(len(probes))], _SIZES[turn % len(_SIZES)]
        if answer.forward_is_given:
            case = round_case(probe, answer.target(probe), Round(rng, longest, axes), _MOST_INPUTS)
        else:
            case = answer.drawn(probe, Round(rng, longest, axes))
        if not (run := answer.watch(probe, case)):
            continue
        if listing.leaves_room(answer.code, rows) and not answer.is_task:
            yield from _on_inputs(answer, run, rows)
        else:
            yield from _of_expression(answer, run.trace, rng, rows)


def _on_inputs(answer: Answer, run: Run, rows: int) -> Iterator[Offer]:
    code, case = answer.code, run.case
    told = {name: x.data if isinstance(x, Wrt) else x for name, x in case.arguments}
    if not is_round(list(told.values())) or (tabulated := _tabulated(run.trace)) is None:
        return
    told[code.upstream] = case.upstreams[0]
    kept = saved(code, run.trace)
    for event in (event for event in kept if event.is_known):
        name = event.site.text
        if name in told and written(told[name]) != written(event.value):
            name += " (by then)"
        told[name] = event.value
    told |= tabulated
    own = _gradients(run)
    truths = per_input(case, case.expected[0]) if case.expected else []
    true = dict(zip(dict(case.inputs), truths, strict=False))
    asked = _worth_asking(own, list(told.values()))
    wrong = [name for name in asked if name in true and not alike(own[name], true[name])]
    # Then the inputs are outside what was promised, or the fault is in code that is not printed.
    if not asked or (wrong and (answer.verdict.passed or answer.verdict.blocked_by)):
        return
    results = [own[name] for name in asked]
    given = _facts(told)
    fit = listing.own_part if all(event.is_known for event in kept) else listing.whole
    lines = fit(code, rows - listing.height_of(given))
    if not lines or (flaws := _flaws(told, run.trace, results)) is None:
        return
    prompt = (
        f"Work your rule by hand. What gradient does it return for "
        f"{' and for '.join(f'`{name}`' for name in asked)}?"
    )
    key = Key(
        [(f"gradient for {name}", written(own[name])) for name in asked],
        [(f"gradient for {name}", written(np.round(true[name], 6))) for name in wrong],
        _notes(answer, is_checked=bool(true)),
    )
    yield _offer(answer, flaws, prompt + _ROUNDED * _is_rounded(told, run.trace), lines, given, key)


def _gradients(run: Run) -> dict[str, Array]:
    seen, names = run.seen, [name for name, _ in run.case.inputs]
    if not seen.get("runs") or len(seen["parents"]) != len(seen["runs"][0]):
        return {}
    pairs = zip(seen["parents"], seen["runs"][0], strict=True)
    return {names[p]: x for p, x in pairs if p is not None and isinstance(x, np.ndarray)}


def _worth_asking(gradients: dict[str, Array], told: Sequence[Any]) -> list[str]:
    """At most two, of which neither can be copied from the sheet."""
    asked: list[str] = []
    for name, gradient in gradients.items():
        size = gradient.size + sum(gradients[other].size for other in asked)
        if len(asked) < 2 and size <= _MOST_ASKED and _is_news(gradient, told):
            asked.append(name)
    return asked


def _of_function(
    answer: Answer, trace: Trace, rng: np.random.Generator, rows: int
) -> Iterator[Offer]:
    """A whole call, where it takes and gives plain values."""
    found = list(calls(answer.code, trace))
    for place in rng.permutation(len(found))[:10]:
        arguments, steps = found[place]
        read = [*arguments, *saved(answer.code, steps)]
        tabulated = _tabulated(steps)
        if tabulated is None or not all(event.is_known for event in (*read, steps[-1])):
            continue
        told: dict[str, Any] = {}
        for event in read:
            told.setdefault(event.site.text, event.value)
        told |= tabulated
        result, given = steps[-1].value, _facts(told)
        lines = listing.whole(answer.code, rows - listing.height_of(given))
        flaws = _flaws(told, steps, [result])
        if lines and flaws is not None and _is_news(result, list(told.values())):
            prompt = "Work your function by hand. What does it return?"
            prompt += _ROUNDED * _is_rounded(told, steps)
            key = Key([("it returns", written(result))], notes=_notes(answer, is_checked=False))
            yield _offer(answer, flaws, prompt, lines, given, key)


def _of_expression(
    answer: Answer, trace: Trace, rng: np.random.Generator, rows: int
) -> Iterator[Offer]:
    """One statement's value, from its variables as they are at that moment."""
    places = [i for i, event in enumerate(trace) if _ends_a_statement(event)]
    for place in rng.permutation(places)[:30] if places else ():
        event = trace[place]
        if not (split := operands(event, parts(trace, place))):
            continue
        variables, steps = split
        tabulated = _tabulated(steps)
        if tabulated is None or not all(variable.is_known for variable in variables):
            continue
        told = {variable.site.text: variable.value for variable in variables} | tabulated
        given = _facts(told)
        lines = listing.around(answer.code, rows - listing.height_of(given), event.site.line)
        flaws = _flaws(told, steps, [event.value])
        if lines and flaws is not None and _is_news(event.value, list(told.values())):
            prompt = (
                f"Line {event.site.line} is reached with these values. Work out "
                f"`{event.site.text}` by hand, and say what it is for."
            )
            prompt += _ROUNDED * _is_rounded(told, steps)
            key = Key([("its value", written(event.value))], notes=_notes(answer, False))
            is_short = sum(step.is_operation for step in steps) < 3
            yield _offer(answer, flaws + 1 + is_short, prompt, lines, given, key)


def _ends_a_statement(event: Event) -> bool:
    is_whole = isinstance(event.site.parent, ast.Assign | ast.AugAssign | ast.Return)
    return is_whole and event.is_operation and event.is_known and len(event.site.text) < 100


def _tabulated(trace: Trace) -> dict[str, Any] | None:
    """The values that nobody works out on paper. None if one of them changes on the way."""
    found: dict[str, Any] = {}
    for place, event in enumerate(trace):
        node = event.site.node
        if not event.is_known or is_round(event.value):
            continue
        is_power = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow)
        is_listed = isinstance(node, ast.Call) and _name_of(node) in _TABULATED
        is_source = (is_power or isinstance(node, ast.Call)) and all(
            is_round(part.value) for part in parts(trace, place)
        )
        is_root = is_power and not isinstance(getattr(getattr(node, "right", 0), "value", 0.0), int)
        if (is_listed or is_source or is_root) and not _calls_a_helper(event, trace):
            first = found.setdefault(event.site.text, event.value)
            if written(first) != written(event.value):
                return None
    return found


def _name_of(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2].strip("_")


def _calls_a_helper(event: Event, trace: Trace) -> bool:
    node = event.site.node
    helpers = {other.site.draft.symbol for other in trace}
    return isinstance(node, ast.Call) and ast.unparse(node.func) in helpers


def _is_news(result: Any, told: Sequence[Any]) -> bool:
    numbers = numbers_in(result)
    is_sound = numbers.size and np.isfinite(numbers).all() and abs(numbers).max() > 1e-6
    return bool(is_sound) and all(written(result) != written(value) for value in told)


def _is_rounded(told: dict[str, Any], steps: Trace) -> bool:
    return not is_round([*told.values(), *(step.value for step in steps)])


def _flaws(told: dict[str, Any], steps: Trace, results: list[Any]) -> int | None:
    """None if it is too much to do by hand."""
    operations = [step for step in steps if step.is_operation and step.site.text not in told]
    if any(step.shape is not None and not step.is_known for step in steps):
        return None
    effort = sum(numbers_in(step.value).size for step in operations if _is_arithmetic(step))
    is_rounded, asked = _is_rounded(told, steps), numbers_in(results).size
    if effort > (_MOST_ROUNDED if is_rounded else _MOST_EXACT) or asked > _MOST_ASKED:
        return None
    if numbers_in(list(told.values())).size > _MOST_TOLD or not (is_rounded or is_round(results)):
        return None
    arrays = [value for value in told.values() if isinstance(value, np.ndarray)]
    is_long = effort > _EASY or any("linalg" in step.site.text for step in operations)
    is_hard_to_read = any(
        a.ndim > 4 or ((abs(a) < 1e-3) & (abs(a) > 1e-12)).any() for a in arrays if a.dtype != bool
    )
    is_slight = not operations or _is_slight(told, arrays, results)
    # Zeros wipe out the very terms that the question is about.
    is_wiped = any(array.size > 1 and not array.any() for array in arrays)
    return 2 * is_rounded + is_long + is_hard_to_read + 3 * (is_slight or is_wiped)


def _is_slight(told: dict[str, Any], arrays: list[Array], results: list[Any]) -> bool:
    """Whether a guess would do: the numbers are few, alike, 0, or only moved about."""
    if arrays and numbers_in(list(told.values())).size < 4:
        return True
    if any(array.size > 1 and (array == array.flat[0]).all() for array in arrays):
        return True
    if any(type(value) in (int, float) and not value for n, value in told.items() if n != "axis"):
        return True
    return any(alike(numbers_in(results), array.ravel()) for array in arrays)


def _is_arithmetic(step: Event) -> bool:
    """Lengths and axes are quickly seen."""
    return step.shape is not None or isinstance(step.value, float)


def _facts(told: dict[str, Any]) -> list[Fact]:
    return [(name, written(value)) for name, value in told.items()]


def _notes(answer: Answer, is_checked: bool) -> list[Fact]:
    notes = [("In grading", answer.standing)]
    if not (is_checked or answer.verdict.passed):
        notes.append(("True value", "Not known for these numbers. This is what their code gives."))
    return notes


def _offer(
    answer: Answer, flaws: int, prompt: str, lines: list[Line], given: list[Fact], key: Key
) -> Offer:
    if prompt.endswith(_ROUNDED):
        key.notes.append(("Rounding", "Allow some error, and more where terms nearly cancel."))
    question = Question("hand", answer.exercise.id, prompt, lines, given)
    return Offer(flaws, ascii((prompt, given)), question, key)
