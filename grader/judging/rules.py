"""Judging an op's backward rule from what the worker saw it do."""

from dataclasses import replace
from typing import Any

import numpy as np

from .axes import find_misfit
from .cases import MIX, Case, jacobian_beside_kink
from .diagnosis import CODES, Comparison, diagnose, worst_element
from .failure import Failure, beside, number, position, table
from .inputs import Array
from .numerical import ATOL, RTOL
from .results import Evidence, Focus

# For each upstream gradient, the gradient for each of the call's `Wrt`s.
Runs = list[list[Array]]

_SLOPE_TOLERANCE = 1e-4
_FORWARD_TOLERANCE = 1e-7, 1e-9


def judge_rule(
    case: Case, seen: dict[str, Any], rtol: float = RTOL, atol: float = ATOL
) -> Failure | None:
    if failure := judge_form(case, seen):
        return failure
    runs = [by_input(case, seen["parents"], run) for run in seen["runs"]]
    if len(runs) != len(case.upstreams):
        raise ValueError("the worker left out a run")
    return (
        _subgradient(case, runs) if case.slopes else _values(case, runs, case.expected, rtol, atol)
    )


def judge_form(case: Case, seen: dict[str, Any]) -> Failure | None:
    """The mistakes that show without knowing the true gradient."""
    if failure := _forward(case, seen) or _arity(case, seen):
        return replace(failure, focus=Focus(run=0))
    return _mutation(case, seen) or _shapes(case, seen)


def _own_forward(case: Case, seen: dict[str, Any]) -> Failure | None:
    """For an exercise that asks for the forward pass too."""
    assert case.value is not None
    name, value, true = "Your forward pass's result", seen["value"], case.value
    if value is None or not _has_its_inputs_as_parents(case, seen):
        cause = (
            "Your forward pass should return one node, `Tensor.from_op(value, parents, backward)`, "
            "whose parents are the op's own inputs. Compute the value in NumPy, from `.data`."
        )
        return Failure.telling(cause, "value")
    c = Comparison(name, value, true, *_FORWARD_TOLERANCE)
    if value.shape != true.shape:
        found = Failure(f"{name} has shape {value.shape}, but should have {true.shape}.", "shape")
    elif c.wrong().any():
        found = diagnose(c)
    else:
        return None
    return replace(found, detail=table([*case.arguments, ("yours", value), ("true", true)]))


def _has_its_inputs_as_parents(case: Case, seen: dict[str, Any]) -> bool:
    return set(seen["parents"]) - {None} == set(range(len(case.inputs)))


def _forward(case: Case, seen: dict[str, Any]) -> Failure | None:
    if not case.forward_is_given:
        return _own_forward(case, seen)
    assert case.value is not None
    value, problem = seen["value"], ""
    if value is None:
        problem = f"it returns a {seen['returned']} that has no backward rule"
    elif value.shape != case.value.shape:
        problem = f"its result has shape {value.shape}, where the original's has {case.value.shape}"
    elif Comparison("", value, case.value, *_FORWARD_TOLERANCE).wrong().any():
        problem = "its result differs from the original's"
    elif not _has_its_inputs_as_parents(case, seen):
        problem = "its result should be one node, whose parents are the op's own inputs"
    if not problem:
        return None
    cause = (
        f"The given forward pass has been altered: {problem}. Put it back as it was, and write "
        "only inside `backward`."
    )
    return Failure.telling(cause, "forward-changed")


def _arity(case: Case, seen: dict[str, Any]) -> Failure | None:
    parents = seen["parents"]
    names = ["a constant" if place is None else case.inputs[place][0] for place in parents]
    for run in seen["runs"]:
        kinds = [entry if isinstance(entry, str) else "" for entry in run]
        if kinds == ["NoneType"]:
            cause = (
                "Your rule returned nothing. It should `return` one gradient per parent, and "
                "leave `.grad` to the engine."
            )
            return Failure.telling(cause, "arity")
        if len(run) != len(parents):
            cause = (
                f"Your rule returned {_count(len(run), 'gradient')}, but the op has "
                f"{_count(len(parents), 'parent')} ({', '.join(names)}). Return one for each, "
                "in that order."
            )
            return Failure.telling(cause, "arity")
        for name, place, kind in zip(names, parents, kinds, strict=True):
            if kind and place is not None:
                got = "None" if kind == "NoneType" else f"a {kind}"
                fix = " Inside a rule, work on `.data`." if kind == "Tensor" else ""
                cause = f"Your gradient for {name} is {got}, not an array.{fix}"
                return Failure.telling(cause, "arity")
    return None


def _count(n: int, noun: str) -> str:
    return f"{n} {noun}{'s' * (n != 1)}"


def _mutation(case: Case, seen: dict[str, Any]) -> Failure | None:
    changed = seen["changed"]
    if changed is None:
        return None
    if changed == "saved":
        what = "gives another answer when called again, so it writes into a saved array"
    else:
        name = case.inputs[changed][0] if isinstance(changed, int) else changed
        what = f"changed {name}, which other parts of the graph still use"
    cause = f"Your rule {what}. Make a new array: `+=`, `*=` and `[...] =` write in place."
    focus = Focus(run=None if changed == "saved" else len(seen["runs"]) - 1)
    return replace(Failure.telling(cause, "mutates-input"), focus=focus)


def _shapes(case: Case, seen: dict[str, Any]) -> Failure | None:
    for index, (run, g) in enumerate(zip(seen["runs"], case.upstreams, strict=False)):
        for place, yours in zip(seen["parents"], run, strict=True):
            if place is None or yours.shape == case.inputs[place][1].shape:
                continue
            name, x = case.inputs[place]
            misfit = find_misfit(yours.shape, x.shape, _is_reused(case, place))
            cause = (
                f"Your gradient for {name} has shape {yours.shape}, but {name} has shape "
                f"{x.shape}.{misfit.sentence(name)}"
            )
            rows, evidence = [*case.arguments, ("g", g), ("yours", yours)], None
            if case.expected:
                true = per_input(case, case.expected[index])[place]
                rows.append(("true", true))
                evidence = Evidence(f"the gradient for {name}", yours, true)
            found = Failure(cause, "shape", table(rows), evidence=evidence, trait=(name, misfit))
            reason = cause if misfit.how == "broadcast" else ""
            found = replace(found, subject=f"Your gradient for {name}", place=place)
            return replace(found, reason=reason, focus=Focus(index))
    return None


def _is_reused(case: Case, place: int) -> bool:
    """Whether an element of this input may reach several outputs, as broadcasting makes it."""
    if case.jacobian is None:
        return True
    return bool(np.any(np.count_nonzero(per_input(case, case.jacobian)[place], axis=0) > 1))


def by_input(case: Case, parents: list[int | None], run: list[Array]) -> list[Array]:
    """One gradient per parent, added up into one per input."""
    totals = [np.zeros(x.shape) for _, x in case.inputs]
    for place, gradient in zip(parents, run, strict=True):
        if place is not None:
            totals[place] += gradient
    return totals


def per_input(case: Case, flat: Array) -> list[Array]:
    """Cut the last axis of `flat` into one part per input, shaped like it."""
    parts = np.split(flat, np.cumsum([x.size for _, x in case.inputs])[:-1], axis=-1)
    pairs = zip(parts, case.inputs, strict=True)
    return [part.reshape(flat.shape[:-1] + x.shape) for part, (_, x) in pairs]


def _values(
    case: Case, runs: Runs, expected: list[Array], rtol: float = RTOL, atol: float = ATOL
) -> Failure | None:
    truths = [per_input(case, flat) for flat in expected]
    failures = []
    for place, (name, _) in enumerate(case.inputs):
        comparisons = [
            Comparison(f"Your gradient for {name}", run[place], true[place], rtol, atol * size)
            for run, true, size in zip(runs, truths, (1, 1, sum(map(abs, MIX))), strict=False)
        ]
        if any(c.wrong().any() for c in comparisons):
            failures.append(_explain(case, place, comparisons))
    if not failures:
        return None
    first = min(failures, key=lambda failure: CODES.index(failure.code))
    wrong = {failure.place for failure in failures}
    right = [name for place, (name, _) in enumerate(case.inputs) if place not in wrong]
    return replace(first, cause=first.cause + _right_ones(right))


def _right_ones(names: list[str]) -> str:
    if len(names) < 2:
        return f" The one for {names[0]} is right." if names else ""
    return f" Those for {', '.join(names[:-1])} and {names[-1]} are right."


def _explain(case: Case, place: int, comparisons: list[Comparison]) -> Failure:
    """Diagnose one input's gradient, given how it came out for each upstream gradient."""
    name, x = case.inputs[place]
    index = next(i for i, comparison in enumerate(comparisons) if comparison.wrong().any())
    c, g = comparisons[index], case.upstreams[index]
    c = replace(c, measured=case.measured[place] if case.measured else 0)
    found = diagnose(c)
    if found.code == "zero" and any(np.abs(o.yours).max() > o.atol for o in comparisons):
        found = Failure(worst_element(c), "value")
    if found.code not in ("non-finite", "zero"):
        found = _use_of_upstream(comparisons) or found
    if found.code == "value" and _is_diagonal_only(case, place, c, g):
        cause = (
            f"{c.name} keeps only the Jacobian's diagonal. Each output depends on several "
            "inputs, so each input's gradient gathers from several elements of g."
        )
        found = Failure.telling(cause, "diagonal-only")
    detail = table([*case.arguments, ("g", g), *beside(c.yours, c.true, c.wrong())])
    evidence = Evidence(f"the gradient for {name}", c.yours, c.true, c.wrong())
    if case.is_elementwise:
        evidence = replace(evidence, x=x, upstream=g)
    found = replace(found, detail=detail, evidence=evidence, focus=Focus(index))
    return replace(found, subject=c.name, place=place)


def _use_of_upstream(comparisons: list[Comparison]) -> Failure | None:
    first, second, mixed = comparisons
    if first.equals(second.yours) and first.equals(mixed.yours):
        cause = (
            f"{first.name} is the same whatever g is. By the chain rule, the upstream gradient "
            "scales every local derivative."
        )
        return Failure.telling(cause, "upstream-ignored")
    if not mixed.equals(MIX[0] * first.yours + MIX[1] * second.yours):
        cause = (
            f"{first.name} depends on g, but not linearly. A rule only scales, moves and adds up "
            "the elements of g. So each term has g as a factor just once, and any function or "
            "comparison belongs on the forward pass's values."
        )
        return Failure.telling(cause, "not-linear")
    return None


def _diagonal(case: Case, place: int, g: Array) -> Array | None:
    x = case.inputs[place][1]
    if case.jacobian is None or g.shape != x.shape:
        return None
    return np.diag(per_input(case, case.jacobian)[place].reshape(x.size, x.size)).reshape(x.shape)


def _is_diagonal_only(case: Case, place: int, c: Comparison, g: Array) -> bool:
    diagonal = _diagonal(case, place, g)
    return diagonal is not None and c.equals(diagonal * g)


def _subgradient(case: Case, runs: Runs) -> Failure | None:
    """At a kink the rule must apply one matrix to every g, and its rows must be subgradients."""
    assert case.slopes is not None
    directions, least, greatest = case.slopes
    matrix = np.array([np.concatenate([grad.ravel() for grad in run]) for run in runs[3:]])
    slopes = matrix @ directions.T
    outside = ~((slopes >= least - _SLOPE_TOLERANCE) & (slopes <= greatest + _SLOPE_TOLERANCE))
    if not outside.any():
        return _values(case, runs, [g.ravel() @ matrix for g in case.upstreams[:3]])
    direction, output = np.argwhere(outside.T)[0]
    g, run, focus = case.upstreams[3 + output], runs[3 + output], Focus(3 + int(output))
    rows = [(f"yours for {name}", grad) for (name, _), grad in zip(case.inputs, run, strict=True)]
    detail = table([*case.arguments, ("g", g), *rows])
    evidence = _slopes_at_kinks(case, matrix) if case.is_elementwise else _at_tie(case, run, output)
    if not np.isfinite(matrix).all():
        cause = "Your gradient is NaN or infinite at a kink, where a finite slope will do."
        return Failure(cause, "non-finite", detail, evidence=evidence, focus=focus)
    lo, hi = (number(round(bound[output, direction], 4)) for bound in (least, greatest))
    allowed = f"is {lo}" if lo == hi else f"must lie between {lo} and {hi}"
    cause = (
        f"Your gradient is not a valid slope. When {_describe_move(case, direction)}, the "
        f"output's slope {allowed}, but yours gives {number(slopes[output, direction])}."
    )
    return Failure(cause, "value", detail, evidence=evidence, focus=focus)


def _slopes_at_kinks(case: Case, matrix: Array) -> Evidence:
    """Each element's slope beside the nearest valid one."""
    assert case.slopes is not None
    ((name, x),) = case.inputs
    yours, least, greatest = (np.diag(m).reshape(x.shape) for m in (matrix, *case.slopes[1:]))
    nearest = np.clip(np.nan_to_num(yours), least, greatest)
    wrong = ~(np.abs(yours - nearest) <= _SLOPE_TOLERANCE)
    return Evidence(f"the gradient for {name}", yours, nearest, wrong, x, np.ones(x.shape))


def _at_tie(case: Case, run: list[Array], output: int) -> Evidence | None:
    """One output's gradient beside a valid one, for the input where they differ most."""
    matrix = jacobian_beside_kink(case)
    if matrix is None:
        return None
    valid = per_input(case, matrix[output].round(3))
    wrong = [~(np.abs(yours - true) <= 0.01) for yours, true in zip(run, valid, strict=True)]
    place = int(np.argmax([cells.sum() for cells in wrong]))
    name = f"the gradient for {case.inputs[place][0]}, beside one way to break the tie"
    return Evidence(name, run[place], valid[place], wrong[place])


def _describe_move(case: Case, direction: int) -> str:
    for name, x in case.inputs:
        if direction < x.size:
            return f"{name}{position(np.unravel_index(direction, x.shape)) if x.ndim else ''} moves"
        direction -= x.size
    return "all inputs rise together" if direction == 0 else "several inputs move at once"
