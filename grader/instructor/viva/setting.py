"""Choosing one student's questions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from ...course import Exercise
from ...judging.results import Verdict
from ...running.accidents import MISFITS
from ...running.probing import Prober
from ...source.answers import is_answered
from . import by_hand, changes, listing, shapes
from .answer import Answer, Hung, load
from .code import Code
from .questions import Offer, Question

Offers = Callable[[Answer, np.random.Generator, int], Iterator[Offer]]

QUESTIONS = 3

_KINDS: dict[str, Offers] = {
    "hand": by_hand.offers,
    "shape": shapes.offers,
    "change": changes.offers,
}
# Where the code allows no question of one kind, one of the next takes its place.
_ORDER = ("hand", "shape", "change", "change", "hand", "shape", "change")
_RUNS = ("passed", "failed", "error", "blocked")
# So many answers are compared for a question, if none gives a flawless one.
_COMPARED = {"hand": 6, "shape": 20, "change": 3}
_MOST_ROWS, _FEWEST_ROWS = 20, 10
_ON_THE_SHEET, _ON_A_MATES = 4, 2
# The changed line is in a personal task, if the page has room for one.
_NOT_A_TASK = 2


def answers_of(
    prober: Prober, exercises: Sequence[Exercise], verdicts: Sequence[Verdict]
) -> list[Answer]:
    """Those that a question could be about. One that ran out of time in grading is left alone."""
    by_id, found = {verdict.id: verdict for verdict in verdicts}, []
    for exercise in exercises:
        verdict = by_id.get(exercise.id)
        if not (verdict and verdict.status in _RUNS) or exercise.kind == "capstone":
            continue
        text = prober.work.sources.get(exercise.file, "")
        if is_answered(text, exercise) and (code := Code.of(text, exercise)):
            found.append(Answer(exercise, code, verdict, prober))
    return found if found and load(prober, found[0].exercise) else []


class Setter:
    """`taken` holds the questions of the student's team-mates, which this sheet avoids."""

    def __init__(self, answers: Sequence[Answer], seed: int, taken: Sequence[Offer]) -> None:
        self.answers, self.seed, self.taken = list(answers), seed, taken
        self.chosen: list[Offer] = []
        self._has_tasks = any(answer.is_task for answer in answers)

    def choose(self) -> list[Offer]:
        hopeless = set()
        for turn, kind in enumerate(_ORDER):
            if len(self.chosen) < QUESTIONS and kind not in hopeless:
                if offer := self._best(kind, np.random.default_rng([self.seed, turn])):
                    self.chosen.append(offer)
                else:
                    hopeless.add(kind)
        return sorted(self.chosen, key=lambda offer: list(_KINDS).index(offer.question.kind))

    def _best(self, kind: str, rng: np.random.Generator) -> Offer | None:
        shuffled = [self.answers[place] for place in rng.permutation(len(self.answers))]
        found: list[tuple[int, Offer]] = []
        for answer in sorted(shuffled, key=lambda answer: self._wear(answer, kind)):
            wear = self._wear(answer, kind)
            if len(found) == _COMPARED[kind] or any(flaws <= wear for flaws, _ in found):
                break
            if offer := self._best_of(answer, kind, rng):
                found.append((offer.flaws + wear, offer))
        return min(found, key=lambda pair: pair[0])[1] if found else None

    def _best_of(self, answer: Answer, kind: str, rng: np.random.Generator) -> Offer | None:
        best = None
        try:
            # The student's code shares the worker, so a reply can hold anything at all.
            with suppress(*MISFITS, ArithmeticError), np.errstate(all="ignore"):
                for offer in _KINDS[kind](answer, rng, self._rows()):
                    if any(_repeats(offer, other) for other in self.chosen):
                        continue
                    if any(_is_the_same(offer, other) for other in self.taken):
                        offer = offer._replace(flaws=offer.flaws + 10)
                    if best is None or offer.flaws < best.flaws:
                        best = offer
                    if not best.flaws:
                        break
        except Hung:
            self.answers = [other for other in self.answers if other is not answer]
        return best

    def _wear(self, answer: Answer, kind: str) -> int:
        """How much it counts against an answer that it has been asked about already."""
        name = answer.exercise.id
        own = sum(offer.question.exercise == name for offer in self.chosen)
        mates = sum((o.question.exercise, o.question.kind) == (name, kind) for o in self.taken)
        if kind == "change" and answer.is_task:
            return _ON_THE_SHEET * own + min(mates, 1)
        is_shared = kind == "change" and self._has_tasks
        return _ON_THE_SHEET * own + _ON_A_MATES * mates + _NOT_A_TASK * is_shared

    def _rows(self) -> int:
        used = sum(listing.height(offer.question) for offer in self.chosen)
        later = _FEWEST_ROWS * (QUESTIONS - len(self.chosen) - 1)
        return min(_MOST_ROWS, listing.ROWS - used - later)


def _repeats(one: Offer, other: Offer) -> bool:
    """Of two changes to one line, each would show what the other has changed."""

    def place(question: Question) -> tuple[str, str, list[int]]:
        return question.kind, question.exercise, [n for n, _, marked in question.lines if marked]

    return place(one.question) == place(other.question)


def _is_the_same(one: Offer, other: Offer) -> bool:
    return (one.question.exercise, one.gist) == (other.question.exercise, other.gist)
