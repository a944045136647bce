"""The probes for `generate`, on stand-in models. Sampling is judged by its frequencies alone."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from grader.course import Array, Call, Draw, Mistake, Probe, Property, Reference, call

# A right sampler strays this far, in draws × KL divergence, with probability under 2·exp(−23).
_SURPRISE = 23


def _generate(
    ag: ModuleType,
    logits_of: Callable[[Array], Array],
    prompt: Array,
    max_new_tokens: int,
    frugal: bool = False,
    **options: Any,
) -> Array:
    weight = ag.Tensor(0.0, requires_grad=True)

    def model(ids: Any) -> Any:
        ids = np.asarray(ids)
        if ids.ndim != 2 or len(ids) != 1 or ids.size == 0 or ids.dtype.kind not in "iu":
            given = f"{ids.dtype} of shape {ids.shape}"
            raise Mistake(
                f"The model takes integers shaped (1, T), but was given {given}.", "shape"
            )
        logits = ag.Tensor.from_op(logits_of(ids), (weight,), np.sum)
        if frugal and logits.requires_grad:
            raise Mistake("The model built a graph, though nothing will be backpropagated.")
        return logits

    result = ag.generation.generate(model, prompt, max_new_tokens, **options)
    if result is None:
        raise Mistake("Your result is None. Is a `return` missing?")
    if isinstance(result, ag.Tensor) or np.asarray(result).dtype.kind not in "iu":
        raise Mistake("Token ids are integers, so return an array of integers.")
    return np.asarray(result)


def _recite(ag: ModuleType, prompt: Array, table: Array, new: int, **options: Any) -> Array:
    """Generate from a model whose row of `table` depends on every token that it is shown."""
    return _generate(
        ag, lambda ids: table[np.cumsum(ids + 1, axis=1) % len(table)], prompt, new, **options
    )


def _certain(label: str, until: str = "", prompt: int = 3, new: int = 12, **options: Any) -> Probe:
    """A case that leaves nothing to chance. Each row of the table favours another token."""

    def draw(r: Draw) -> Call:
        table = r.uniform(0, 0.5, 11, 11) + np.eye(11)[r.rng.permutation(11)]
        return call(r.indices(10, prompt), table, new, **{"temperature": 0} | options)

    return Reference(label, draw, run=_recite, until=until)


def _sample(ag: ModuleType, logits: Array, shares: Array, draws: int, **options: Any) -> Array:
    """Draws from a model that always gives the same logits. `shares` is for the judge."""
    prompt = np.zeros(1, dtype=np.int64)
    return _generate(
        ag, lambda ids: np.tile(logits, (*ids.shape, 1)), prompt, draws, context=1, **options
    )[1:]


def _has_shares(tokens: Array, logits: Array, shares: Array, draws: int, **options: Any) -> None:
    if tokens.shape != (draws,):
        raise Mistake(f"Asked for {draws} new tokens, you gave {tokens.size}.", "shape")
    if strays := set(tokens.tolist()) - set(np.flatnonzero(shares).tolist()):
        raise Mistake(
            f"You drew token {min(strays)}, which is not one of the {np.count_nonzero(shares)} "
            f"likeliest for the logits {logits.round(2)}."
        )
    seen = np.bincount(tokens, minlength=len(shares)) / draws
    if any(draws * _divergence(*pair) > _SURPRISE for pair in zip(seen, shares, strict=True)):
        raise Mistake(
            f"In {draws} draws from the logits {logits.round(2)}, at temperature "
            f"{options['temperature']}, your tokens had the shares {seen.round(2)}. They should "
            f"be close to {shares}."
        )


def _divergence(seen: float, true: float) -> float:
    return float(sum(p * np.log(p / q) for p, q in ((seen, true), (1 - seen, 1 - true)) if p > 0))


def _by_chance(
    label: str,
    until: str,
    shares: list[float],
    draws: int,
    temperature: float = 1.0,
    level: float = 3.0,
    **options: Any,
) -> Probe:
    """Logits made to give these `shares`. A token with share 0 is just too weak for `top_k`."""

    def draw(r: Draw) -> Call:
        shuffled = r.rng.permutation(shares)
        weakest = 0.9 * min(filter(None, shares))
        logits = level + temperature * np.log(np.maximum(shuffled, weakest))
        seed = int(r.rng.integers(2**31))
        settings = {"temperature": temperature, "rng": seed} | options
        return call(logits.astype(np.float32), shuffled, draws, **settings)

    return Property(label, draw, run=_sample, holds=_has_shares, until=until)


def _extremes(r: Draw) -> Call:
    logits, shares = np.array([1000, -1000, 1000], np.float32), np.array([0.5, 0, 0.5])
    return call(logits, shares, 100, temperature=0.5, rng=int(r.rng.integers(2**31)))


def _with_seeds(ag: ModuleType, *seeds: int) -> list[Array]:
    return [_sample(ag, np.zeros(8), np.ones(8), 20, rng=seed) for seed in seeds]


def _follows_the_seed(texts: list[Array], *seeds: int) -> None:
    first, again, other = texts
    if not np.array_equal(first, again):
        raise Mistake("The same seed gave two different texts. Take all randomness from `rng`.")
    if np.array_equal(first, other):
        raise Mistake("Two different seeds gave the same text. Take all randomness from `rng`.")


GENERATE_PROBES = [
    _certain("plain"),
    _certain("one token", "the prompt is a single token", prompt=1),
    _certain("nothing new", "max_new_tokens is 0", new=0),
    _certain("context", "the text outgrows the context", prompt=2, context=4),
    _certain("long prompt", "the prompt is longer than the context", prompt=6, context=3),
    _certain("no graph", "the graph is looked at", new=2, frugal=True),
    _by_chance("sampling", "tokens are drawn at random", [0.56, 0.28, 0.1, 0.04, 0.02], 2000),
    _by_chance("temperature", "the temperature is not 1", [0.7, 0.2, 0.1], 300, temperature=0.2),
    _by_chance("top k", "top_k is set", [0.7, 0.2, 0.1, 0, 0], 300, 4.0, level=-2.0, top_k=3),
    _certain("top 1", "top_k is 1", temperature=2.0, top_k=1),
    _by_chance("large k", "top_k exceeds the vocabulary", [0.4, 0.35, 0.25], 120, top_k=4),
    Property("large logits", _extremes, run=_sample, holds=_has_shares, until="logits reach ±1000"),
    Property(
        "seed",
        lambda r: call(*(int(r.rng.integers(2**31)) + np.array([0, 0, 1])).tolist()),
        run=_with_seeds,
        holds=_follows_the_seed,
        until="a run is repeated",
    ),
]
