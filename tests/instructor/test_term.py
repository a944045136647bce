"""`gradkit term`: marks across assignments."""

import csv
import random
from itertools import combinations, product

import pytest

from grader.errors import GradkitError
from grader.instructor.term.totals import Part, best_total
from tests.support.classroom import command, done, grade, under, write

HEADER = "student,score,max_score,status,name,alias\n"
MARKS = {
    "ps1/grades.csv": HEADER + "ann,10,10,graded\nbo,2,10,graded\ncy,0,10,missing",
    "ps2/grades.csv": HEADER + "ann,15,30,graded\nbo,30,30,review\ncy,0,30,missing",
    "ps3/grades.csv": HEADER + "ANN,8,10,graded\ndi,5,10,graded",
}


@pytest.fixture
def term(tmp_path):
    def run(*options, files=MARKS, folders=None):
        folders = folders or sorted({name.partition("/")[0] for name in files})
        paths = [write(tmp_path, files) / folder for folder in folders]
        command("term", *paths, "--out", tmp_path / "term.csv", *options)
        with open(tmp_path / "term.csv", encoding="utf-8", newline="") as table:
            return {row["student"]: row for row in csv.DictReader(table)}

    return run


def test_assignments_count_by_their_points_unless_weighed(term):
    rows = term()
    assert {s: (r["score"], r["max_score"], r["status"]) for s, r in rows.items()} == {
        "ann": ("33", "50", "graded"),
        "bo": ("32", "50", "review"),
        "cy": ("0", "50", "missing"),
        "di": ("5", "50", "graded"),
    }
    assert [rows["ann"][name] for name in ("ps1", "ps2", "ps3")] == ["10", "15", "8"]
    assert "No row in ps1, ps2" in rows["di"]["reason"]
    for weights in ("ps2=20,ps1=50,ps3=30", "50%,20%,30%"):
        assert term("--weights", weights)["ann"]["percent"] == "84"
    assert term("--weights", "equal")["ann"]["percent"] == "76.67"


def test_the_lowest_is_dropped(term):
    ann = term("--drop-lowest", 1)["ann"]
    assert (ann["dropped"], ann["percent"]) == ("ps2", "90")


def test_what_is_dropped_and_where_slip_days_go_is_the_best_of_all_choices():
    rng = random.Random(0)
    for _ in range(100):
        parts = [
            Part(str(i), sorted(rng.sample(range(11), rng.randint(1, 4))), 10, rng.randint(1, 5))
            for i in range(4)
        ]
        shares = [
            sum(p.weight * p.scores[d] / 10 for p, d in zip(kept, days, strict=True))
            / sum(p.weight for p in kept)
            for kept in combinations(parts, 3)
            for days in product(*(range(len(p.scores)) for p in kept))
            if sum(days) <= 3
        ]
        total = best_total(parts, drop=1, budget=3)
        assert total.share == pytest.approx(max(shares)) and sum(total.slip_days.values()) <= 3


def test_slip_days_give_back_what_lateness_cost(term, tmp_path):
    for name, day, penalty in (("ps1", 3, 10), ("ps2", 4, 20)):
        late = done() | {"timestamp.txt": f"2026-10-0{day} 11:00:00 UTC"}
        folder = write(tmp_path / "in" / name / "submitted", under("ann/ps", late))
        grade(folder, tmp_path / name, "--due", "2026-10-01T12:00Z", "--late-penalty", penalty)
    rows = [term("--slip-days", n, files={}, folders=["ps1", "ps2"])["ann"] for n in (0, 4, 9)]
    assert [(r["score"], r["slip_days"]) for r in rows] == [
        ("7.2", "0"),
        ("11.4", "4"),
        ("12", "5"),
    ]
    assert rows[1]["slip_days_on"] == "ps1: 1, ps2: 3"


def test_a_moodle_id_that_passes_to_another_student_does_not_take_the_marks_with_it(term):
    files = {
        "ps1/grades.csv": HEADER
        + "11,1,9,graded,Ann Lee\n12,2,9,graded,Bo Lee\n13,3,9,graded,Cy,s3",
        "ps2/grades.csv": HEADER + "12,1,9,graded,Ann Lee\n11,2,9,graded,Bo Lee\n57,3,9,graded,,s3",
    }
    assert [row["score"] for row in term(files=files).values()] == ["2", "4", "6"]


def test_namesakes_are_never_merged_by_name(term):
    files = {
        "ps1/grades.csv": HEADER + "1,1,9,graded,Ann Lee\n2,2,9,graded,Ann Lee",
        "ps2/grades.csv": HEADER + "3,4,9,graded,Ann Lee",
    }
    assert [row["score"] for row in term(files=files).values()] == ["1", "2", "4"]


def test_a_roster_gives_the_ids_and_the_table_can_be_exported(term, tmp_path):
    canvas = "Student,ID,SIS Login ID,Term (9)\nPoints Possible,,,100\nAnn Lee,11,ann,{}\n"
    path = write(tmp_path, {"canvas.csv": canvas.format("")}) / "canvas.csv"
    assert term("--roster", path)["11"]["score"] == "33"
    options = ("--format", "canvas", "--template", path, "--out", tmp_path / "up.csv")
    command("export", tmp_path / "term.csv", *options)
    assert (tmp_path / "up.csv").read_text(encoding="utf-8") == canvas.format("66.00")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--weights", "ps1=1,ps2=1"), "one number for each assignment"),
        (("--weights", "ps1=1,ps2=1,ps4=1"), "as in ps1=1,ps2=1,ps3=1"),
        (("--weights", "1,-1,1"), "one number"),
        (("--drop-lowest", 3), "leaves no assignment"),
    ],
)
def test_a_bad_call_is_refused(options, cause, term):
    with pytest.raises(GradkitError, match=cause):
        term(*options)
    with pytest.raises(GradkitError, match="Give each assignment once"):
        term(folders=["ps1", "ps1"])
