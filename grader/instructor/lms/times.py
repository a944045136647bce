"""Times as spreadsheets and language packs write them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from functools import cache

_ENGLISH = ("en", "en_GB")
_LANGUAGES = (
    *("ar", "bg", "ca", "cs", "cy", "da", "de", "de_AT", "el", "es", "et", "eu", "fi", "fr", "ga"),
    *("gl", "he", "hr", "hu", "id", "is", "it", "lt", "lv", "ms", "nb", "nl", "pl", "pt", "ro"),
    *("ru", "sk", "sl", "sr", "sr_Latn", "sv", "tr", "uk"),
)
_ZONES = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"JST": 9, "KST": 9, "SGT": 8, "HKT": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_ZONE = re.compile(rf"(?:(?<![A-Za-z])({'|'.join(_ZONES)}))?(?:([+-])(\d\d?):?(\d\d)?)?$")
_HALVES = {
    0: r"a\.? ?m\b\.?|π\.?μ\.?|ö\.?ö\.?|\bsa\b|\bص\b",
    12: r"p\.? ?m\b\.?|μ\.?μ\.?|ö\.?s\.?|\bch\b|\bم\b",
}
_HALVES_BEFORE = {0: "上午|午前|오전", 12: "下午|午後|오후"}
_AFTER_A_TIME = re.compile(r"(?:\W|uhr|uur|hrs?|h|o'clock|[分秒분초ч])*")
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?")
_WORD = re.compile(r"[^\W\d_]+")
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)
_ONLY = "only"

# What a text means under each convention that it fits: an order such as "dmy", or else `_ONLY`.
Readings = dict[str, datetime]


class UnclearTime(ValueError):
    """`index` is the text's place in its column. The message completes "'TEXT' …"."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def read_column(texts: Sequence[str]) -> list[datetime | None]:
    """Each text's time, or None for a blank. One date such as 24/01 decides how all are read."""
    readings = [_readings(text) if text.strip(" -–—") else None for text in texts]
    orders = {"dmy", "mdy", "ymd"}
    for index, found in enumerate(readings):
        if found == {}:
            raise UnclearTime(index, "is not a time that gradkit can read")
        if found and _ONLY not in found and not (orders := orders & found.keys()):
            raise UnclearTime(index, "has its day and month in another order than those above it")
    times: list[datetime | None] = []
    for index, found in enumerate(readings):
        fitting = {moment for order, moment in (found or {}).items() if order in {_ONLY, *orders}}
        if len(fitting) > 1:
            raise UnclearTime(index, "could have its day or its month first, like all its column")
        times.append(next(iter(fitting), None))
    return times


def read_one(text: str) -> datetime | None:
    """None unless the text can be read in just one way."""
    found = set(_readings(text).values())
    return found.pop() if len(found) == 1 else None


def _readings(text: str) -> Readings:
    text = unicodedata.normalize("NFKC", text).strip()
    with suppress(ValueError):
        return {_ONLY: datetime.fromisoformat(text)}
    if re.fullmatch(r"[3-7]\d{4}([.,]\d+)?", text):
        seconds = round(float(text.replace(",", ".")) * 86_400)
        return {_ONLY: _SPREADSHEET_DAY_ZERO + timedelta(seconds=seconds)}
    try:
        text, zone = _take_zone(text)
        text, clock = _take_clock(text.casefold())
    except ValueError:
        return {}
    return {order: datetime.combine(day, clock, zone) for order, day in _dates(text).items()}


def _take_zone(text: str) -> tuple[str, timezone | None]:
    found = _ZONE.search(text)
    if not found or not (found[1] or (found[2] and ":" in text[: found.start()])):
        return text, None
    offset = timedelta(hours=int(found[3] or 0), minutes=int(found[4] or 0))
    named = timedelta(hours=_ZONES.get(found[1], 0))
    return text[: found.start()], timezone(named + (-offset if found[2] == "-" else offset))


def _take_clock(text: str) -> tuple[str, time]:
    """The text without its time of day, and that time. An unknown word after it may mean "pm"."""
    text = re.sub(r"(?<=\d{4})\W+(\d\d?)(\d\d)(?=\s*(?:[ap]\.?m\.?)?$)", r" \1:\2", text)
    if ":" not in text:
        text = re.sub(
            r"(?<= )(\d\d?)[.h時时点시] ?(\d\d)(?:[.分](\d\d))?(?=\D*$)", _with_colons, text
        )
    if not (clock := _CLOCK.search(text)):
        return text, time()
    before, after = text[: clock.start()], text[clock.end() :]
    hour, minute, second = (int(part or 0) for part in clock.groups())
    for start in _HALVES:
        half = re.match(rf"\s*(?:{_HALVES[start]})", after)
        if (half or re.search(_HALVES_BEFORE[start], before)) and hour <= 12:
            hour = hour % 12 + start
        after = after[half.end() :] if half else after
    if not (re.search(r"\d", after) or _AFTER_A_TIME.fullmatch(after)):
        raise ValueError(after)
    return f"{before} {after}", time(hour, minute, second)


def _with_colons(found: re.Match[str]) -> str:
    return ":".join(filter(None, found.groups()))


def _dates(text: str) -> dict[str, date]:
    numbers = re.findall(r"\d+", text)
    if len(numbers) == 2:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        found = _named_dates(_WORD.findall(text), year, day)
        return {_ONLY: found.pop()} if len(found) == 1 else {}
    if len(numbers) != 3:
        return {}
    a, b, c = numbers
    if len(a) == 4 or re.search(r"\d\. ?\d+\.|tháng", text):
        only = _date(a, b, c) if len(a) == 4 else _date(c, b, a)
        return {_ONLY: only} if only else {}
    orders = {"dmy": _date(c, b, a), "mdy": _date(c, a, b)}
    orders["ymd"] = _date(a, b, c) if "-" in text and len(c) < 4 else None
    return {order: day for order, day in orders.items() if day}


def _date(year: str, month: str | int, day: str) -> date | None:
    with suppress(ValueError, OverflowError):
        found = date(int(year) + 2000 * (len(year) == 2), int(month), int(day))
        return found if 1990 <= found.year <= 2200 else None
    return None


def _named_dates(words: Sequence[str], year: str, day: str) -> set[date]:
    """The dates in the languages that know most of the words. Only English is quick to load."""
    words = [word for word in words if word not in ("at", "of", "st", "nd", "rd", "th", "t")]
    for languages in (_ENGLISH, _ENGLISH + _LANGUAGES):
        fits = [fit for code in languages if (fit := _fit(code, words, year, day))]
        most = max((known for known, _ in fits), default=0)
        if most == len(words):
            break
    return {found for known, found in fits if known == most}


def _fit(language: str, words: Sequence[str], year: str, day: str) -> tuple[int, date] | None:
    """How many of the words a language accounts for, and its date. "mar" may be a Tuesday."""
    months, weekdays = _names(language)
    month = next((word for word in reversed(words) if word in months), None)
    if month is None or (found := _date(year, months[month], day)) is None:
        return None
    others = list(words)
    others.remove(month)
    return 1 + any(weekdays.get(word) == found.weekday() for word in others), found


@cache
def _names(language: str) -> tuple[dict[str, int], dict[str, int]]:
    """A language's months and weekdays, in full and cut short, with their numbers."""
    from babel import Locale

    locale = Locale.parse(language)
    months, weekdays = (
        [
            pair
            for form in names.values()
            for w in ("wide", "abbreviated")
            for pair in form[w].items()
        ]
        for names in (locale.months, locale.days)
    )
    return _by_word(months, -1), _by_word(weekdays, 0)


def _by_word(names: Iterable[tuple[int, str]], place: int) -> dict[str, int]:
    """A name can be several words, as in "de gener" and "quarta-feira"."""
    words = ((_WORD.findall(name.casefold()), number) for number, name in names)
    return {found[place]: number for found, number in words if found}
