"""Times as spreadsheets and language packs write them."""

from datetime import datetime, timedelta, timezone

import pytest
from babel.dates import format_datetime

from grader.instructor.lms.times import UnclearTime, read_column

EVENING = datetime(2027, 1, 27, 21, 5)


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-27 21:05",
        "2027/1/27 21:05:00",
        "27/01/2027 21:05",
        "1/27/27 9:05 PM",
        "27.01.2027 21.05",
        "27-Jan-27 21:05",
        "27 JAN 2027 21:05",
        "January 27th, 2027 at 9:05pm",
        "Jan 27, 2027 905 PM",
        "Wed Jan 27 21:05:00 2027",
        "Wednesday, 27 January 2027, 9:05\u202fPM",
        "46414.878472222",
        "mercredi 27 janvier 2027, 21h05",
        "Mittwoch, 27. Januar 2027, 21:05 Uhr",
        "miércoles, 27 de enero de 2027, 9:05 p. m.",
        "quarta-feira, 27 jan. 2027, 21:05",
        "2027年 01月 27日(水曜日) 21:05",
        "2027년 1월 27일 오후 9:05",
    ],
)
def test_a_time(text):
    assert read_column([text, "", "-"]) == [EVENING, None, None]


@pytest.mark.parametrize("language", ["cs", "de", "es", "fi", "fr", "hr", "hu", "pl", "ru", "tr"])
def test_every_month_of_a_language_pack(language):
    times = [EVENING.replace(month=month) for month in range(1, 13)]
    for form in ("EEEE, d MMMM y, HH:mm", "EEE d MMM y HH:mm"):
        assert read_column([format_datetime(t, form, locale=language) for t in times]) == times


@pytest.mark.parametrize("zone", ["-05:00", " -0500", " EST", " GMT-5"])
def test_an_offset(zone):
    expected = EVENING.replace(tzinfo=timezone(timedelta(hours=-5)))
    assert read_column([f"27/01/2027 9:05 PM{zone}"]) == [expected]


def test_one_clear_date_decides_for_its_column():
    assert read_column(["01/02/2027 10:00", "24/01/2027 10:00"])[0].month == 2
    assert read_column(["01/02/2027 10:00", "01/24/2027 10:00"])[0].month == 1
    assert read_column(["01/01/2027 12:30 AM"]) == [datetime(2027, 1, 1, 0, 30)]


@pytest.mark.parametrize(
    ("texts", "problem"),
    [
        (["2027-01-24", "01/02/2027 10:00"], "day or its month first"),
        (["24/01/2027", "01/25/2027"], "another order"),
        (["", "yesterday"], "not a time"),
        (["", "27/01/2027 9:05 IST"], "not a time"),
        (["", "27/01/2027 9:05 em"], "not a time"),
        (["", "31/02/2027 10:00"], "not a time"),
        (["", "27 listopada 2027"], "not a time"),
        (["", "24/01 10:00"], "not a time"),
    ],
)
def test_what_is_unclear_is_refused(texts, problem):
    with pytest.raises(UnclearTime, match=problem) as refusal:
        read_column(texts)
    assert refusal.value.index == 1
