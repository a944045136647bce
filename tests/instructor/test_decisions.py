"""What staff decide on top of the raw results: adjustments, waivers, lateness and the roster."""

import re
import shutil

import pytest

from grader.errors import GradkitError
from tests.support.classroom import done, grade, under, write

pytestmark = pytest.mark.slow

HEADER = "student,exercise,score,reason\n"
DUE = ("--due", "2026-10-01T12:00+02:00")
WORK = {
    "ann": (done(), "2026-10-01 10:00:00"),
    "bo": (done(mul="return g * b.data, g * a.data"), "2026-10-02 10:00:01"),
    "007": (done(mul="import torch"), "2026-10-01 09:00:00"),
}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """ann has 6 and is just in time. bo has 5.5 and is two days late. 007 has 5, for review."""
    folder = tmp_path_factory.mktemp("decisions")
    for student, (work, time) in WORK.items():
        write(folder, under(f"submitted/{student}/ps1", work | {"timestamp.txt": f"{time} UTC"}))
    grade(folder / "submitted", folder / "out")
    return folder


@pytest.fixture
def regrade(first_run, tmp_path):
    shutil.copytree(first_run / "out", tmp_path / "out")

    def run(*options, path=first_run / "submitted", **files):
        for name, content in files.items():
            options += (f"--{name}", write(tmp_path, {name: content}) / name)
        return grade(path, tmp_path / "out", *options)

    return run


@pytest.mark.parametrize(
    ("rows", "student", "mark"),
    [
        ("bo,mul,1,fair", "bo", (6, "graded")),
        ("BO,Mul,0.75,fair, on balance", "bo", (5.75, "graded")),
        ("bo,mul,1,first\nbo,mul,0,second", "bo", (5, "graded")),
        ("bo,total,3,copied", "bo", (3, "graded")),
        ("bo,,3,copied", "bo", (3, "graded")),
        ("ann,bonus,1,found a typo\nann,bonus,-0.25,no name", "ann", (6.75, "graded")),
        ("007,review,,a leftover", "007", (5, "graded")),
        ("7,mul,0,used torch", "007", (5, "graded")),
        ("007,div,0,unrelated", "007", (4, "review")),
    ],
)
def test_an_adjustment(rows, student, mark, regrade):
    batch = regrade(adjustments=HEADER + rows)
    assert batch.mark(student) == mark
    assert batch.result(student)["score"] == mark[0]
    assert batch.result(student)["raw_score"] == {"ann": 6, "bo": 5.5, "007": 5}[student]
    assert rows.rpartition(",")[2].strip() in batch.page(student)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("anne,mul,1,", "line 2: no student called 'anne'.* Did you mean 'ann'"),
        ("ann,mull,1,", "line 2: 'mull' is not an exercise.* Did you mean 'mul'"),
        ("\nann,mul,two,", "line 3: 'two' under 'score' is not a number"),
        ("ann,mul,nan,", "not a number"),
        ("ann,mul,5,", "more than the 1 that mul is worth"),
        ("ann,mul,-1,", "negative"),
        ("ann,mul,0,5,fair", "Write a decimal with a point"),
        ('ann,total,"1,000",', "a thousand times"),
        ('ann,mul,1,"fair\nbo,mul,1,', "never closed"),
    ],
)
def test_a_bad_adjustment_is_named_and_changes_nothing(rows, cause, regrade):
    with pytest.raises(GradkitError, match=cause):
        regrade(adjustments=HEADER + rows)
    assert regrade().mark("ann") == (6, "graded")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_adjustments_as_a_spreadsheet_saves_them(encoding, regrade):
    text = "Regrades;;;\r\n;;;\r\n Student ;EXERCISE;Score;Reason\r\nbo;mul;0,75;déjà vu\r\n;;;\r\n"
    batch = regrade(adjustments=text.encode(encoding))
    assert batch.mark("bo") == (5.75, "graded")
    assert "déjà vu" in batch.page("bo")


def test_a_row_that_may_be_a_slip_is_pointed_out(regrade):
    rows = "bo,mul,,\nann,mul,0,\nann,mul,1,\ncy,extension,2,"
    printed = regrade(adjustments=HEADER + rows).printed
    assert "line 2: it has no score" in printed
    assert "line 4: this replaces an earlier row" in printed
    assert "line 5: 'cy' has handed in nothing so far" in printed


def test_decisions_last_until_they_are_forgotten(regrade, tmp_path):
    regrade("--waive", "div", adjustments=HEADER + "bo,mul,1,")
    assert regrade().mark("bo") == (5, "graded")
    write(tmp_path, {"adjustments": HEADER + "bo,mul,0,"})
    assert regrade().mark("bo") == (4, "graded")
    (tmp_path / "adjustments").unlink()
    with pytest.raises(GradkitError, match="which is gone"):
        regrade()
    assert regrade("--forget").mark("bo") == (5.5, "graded")


def test_a_waived_exercise_counts_for_no_one(regrade):
    batch = regrade("--waive", "mul")
    assert {(r["score"], r["max_score"], r["status"]) for r in batch.rows.values()} == {
        ("5", "5", "graded")
    }
    with pytest.raises(GradkitError, match="names nothing"):
        regrade("--waive", "exp")


def test_lateness_costs_nothing_unless_asked(regrade):
    row = regrade(*DUE).rows["bo"]
    assert (row["score"], row["days_late"], row["penalty"]) == ("5.5", "2", "0")
    batch = regrade("--late-penalty", 10)
    assert (batch.mark("ann")[0], batch.mark("bo")[0]) == (6, 4.4)
    assert batch.rows["bo"]["raw_score"] == "5.5"


@pytest.mark.parametrize(
    ("row", "score"), [("extension,1", 4.95), ("extension,1.5", 5.5), ("late,30", 0)]
)
def test_an_extension_or_a_known_delay(row, score, regrade):
    batch = regrade(*DUE, "--late-penalty", 10, adjustments=f"{HEADER}bo,{row},ill")
    assert batch.mark("bo")[0] == score


def test_one_student_is_regraded_and_the_changes_are_printed(regrade, tmp_path):
    write(tmp_path / "again", under("bo", done()) | under("ann", done(mul="return g")))
    batch = regrade("--student", "bo", path=tmp_path / "again")
    assert "mul: 0.5/1 failed -> 1/1 passed" in batch.printed
    assert "total: 5.5/6 graded -> 6/6 graded" in batch.printed
    assert [batch.mark(student)[0] for student in WORK] == [6, 6, 5]
    with pytest.raises(GradkitError, match="No one submission is by 'cy'"):
        regrade("--student", "cy")


def test_a_roster_adds_whoever_is_missing(regrade):
    batch = regrade(roster='student,name\n7,"Bond, J"\nANN,Ann\n0042,Di\n')
    statuses = {student: row["status"] for student, row in batch.rows.items()}
    assert statuses == {"0042": "missing", "007": "review", "ann": "graded", "bo": "graded"}
    assert (batch.rows["007"]["name"], batch.rows["bo"]["reason"]) == (
        "Bond, J",
        "Not on the roster.",
    )
    assert regrade(adjustments=HEADER + "0042,total,4,on paper").mark("0042") == (4, "graded")


def test_a_roster_that_names_one_person_twice_over(regrade):
    batch = regrade(roster="student,email\nann,bo@example.edu\n")
    assert (batch.mark("ann")[1], batch.mark("bo")[1]) == ("review", "review")


def ledger(page):
    """The numbers of "How the total was reached", the total last."""
    table = page.partition('class="ledger"')[2].partition("</table>")[0]
    return [float(text) for text in re.findall(r'class="number">([^<]+)<', table)]


@pytest.mark.parametrize(
    "rows",
    [
        "bo,mul,0.875,x\nbo,div,0.333,y\nbo,bonus,0.335,z\nbo,extension,0.5,w",
        "bo,mul,1,x\nbo,total,3,y\nbo,bonus,1,z",
        "bo,bonus,-50,x",
    ],
)
def test_a_pages_rows_add_up_to_its_total(rows, regrade):
    batch = regrade(*DUE, "--late-penalty", 7, "--waive", "sub", adjustments=HEADER + rows)
    *amounts, total = ledger(batch.page("bo"))
    assert len(amounts) > 3
    assert round(sum(amounts), 6) == total == round(batch.mark("bo")[0], 2)


SECTIONS = 'student,section\nann,CS 480\nbo,"Lab 2 and CS 680"\n007,\n'


def test_points_differ_by_section(regrade):
    options = ("--section-points", "cs 680: mul=4, sub=0", "--section-points", "CS 480:power=0")
    batch = regrade(*options, roster=SECTIONS)
    rows = [(batch.rows[s]["score"], batch.rows[s]["max_score"]) for s in ("ann", "bo")]
    assert rows == [("5", "5"), ("6", "8")]
    assert "gives none for this student" in batch.rows["007"]["reason"]
    assert regrade(adjustments=HEADER + "bo,mul,3,out of 4").mark("bo") == (7, "graded")


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("CS 999: mul=2", "It has: cs 480, cs 680"),
        ("mul=2", "must begin with a name"),
        ("CS 480: mul", "a target and its points"),
        ("CS 480: exp=1", "names nothing"),
    ],
)
def test_bad_section_points_are_refused(option, cause, regrade):
    with pytest.raises(GradkitError, match=cause):
        regrade("--section-points", option, roster=SECTIONS)


@pytest.mark.parametrize("is_applied_first", [True, False])
def test_a_decision_does_not_pass_silently_to_later_work(is_applied_first, regrade, tmp_path):
    rows = HEADER + "007,review,,a leftover\nbo,mul,0.75,fair\nann,div,0,copied"
    if is_applied_first:
        assert {row["status"] for row in regrade(adjustments=rows).rows.values()} == {"graded"}
    later = {"007.zip": b"PK", **under("bo", done()), **under("ann", done(mul="return g, g"))}
    for _ in range(2):
        batch = regrade(path=write(tmp_path / "later", later), adjustments=rows)
        assert [batch.mark(s)[1] for s in ("007", "bo", "ann")] == ["review", "review", "graded"]
    assert "corrupt" in batch.rows["007"]["reason"] and "earlier" in batch.rows["bo"]["reason"]
    reworded = rows.replace("leftover", "lost cause").replace("fair", "still fair")
    batch = regrade(path=tmp_path / "later", adjustments=reworded)
    assert (batch.mark("007"), batch.mark("bo")) == ((0, "graded"), (5.75, "graded"))


@pytest.mark.parametrize(
    ("row", "status"), [("total,5", "review"), ("late,1", "graded"), ("bonus,1", "graded")]
)
def test_a_new_row_in_the_run_that_brings_new_work(row, status, regrade, tmp_path):
    later = write(tmp_path / "later", under("bo", done()) | under("cy", done()))
    batch = regrade(path=later, adjustments=f"{HEADER}bo,{row},\ncy,{row},")
    assert (batch.mark("bo")[1], batch.mark("cy")[1]) == (status, "graded")


def test_a_row_is_remembered_through_a_run_without_it(regrade, tmp_path):
    assert regrade(adjustments=(row := HEADER + "bo,mul,0.75,fair")).mark("bo")[1] == "graded"
    later = write(tmp_path / "later", under("bo", done()))
    assert regrade(path=later, adjustments=HEADER).mark("bo") == (6, "graded")
    assert regrade(path=later, adjustments=row).mark("bo") == (5.75, "review")


def test_a_zero_for_missing_work_does_not_swallow_its_arrival(regrade, tmp_path):
    regrade(roster="student\nann\nbo\n007\ncy\ndi")
    later, rows = write(tmp_path / "later", under("cy", done())), "cy,total,0,\ndi,total,0,"
    batch = regrade(path=later, adjustments=HEADER + rows)
    assert (batch.mark("cy"), batch.mark("di")) == ((0, "review"), (0, "graded"))


def test_a_row_does_not_pass_silently_to_a_new_partner(regrade):
    regrade(roster="student\nann\nbo\n007\ncy")
    assert regrade(adjustments=HEADER + "ann,add,0,copied").mark("ann") == (5, "graded")
    batch = regrade(groups="student,group\nann,a\ncy,a")
    assert all("or team" in batch.rows[student]["reason"] for student in ("ann", "cy"))


def test_a_new_row_in_the_run_that_brings_new_points(regrade):
    rows, roster = HEADER + "ann,mul,1,\nbo,mul,3,", "student,section\nann,a\nbo,a\n007,a"
    batch = regrade("--section-points", "a: mul=4", adjustments=rows, roster=roster)
    assert (batch.mark("ann")[1], batch.mark("bo")[1]) == ("review", "graded")


def test_a_score_does_not_pass_silently_to_other_points(regrade):
    def statuses(*options, **files):
        batch = regrade(*options, **files)
        return [batch.mark(student)[1] for student in ("ann", "bo", "007")]

    roster = "student,section\nann,a\nbo,a\n007,a"
    rows = HEADER + "ann,total,5,late\nbo,mul,0.75,fair\n007,mul,0,used torch"
    assert statuses(adjustments=rows, roster=roster) == ["graded"] * 3
    for _ in range(2):
        assert statuses("--section-points", "a: mul=4") == ["review", "review", "graded"]
    assert "than the present 4" in regrade().rows["bo"]["reason"]
    assert statuses("--section-points", "") == ["graded"] * 3
    assert statuses("--waive", "mul") == ["review", "graded", "graded"]
    mended = rows.replace("late", "too late").replace("0.75", "3")
    repriced = ("--section-points", "a: mul=4", "--waive", "")
    assert statuses(*repriced, adjustments=mended) == ["review", "graded", "graded"]
    assert statuses(adjustments=mended.replace("too late", "far too late")) == ["graded"] * 3


def test_a_rosters_times_must_be_as_new_as_the_work(tmp_path):
    roster = "student,submitted_at,due_date\nann,27/10/2026 15:00,27/10/2026\nbo,,"
    write(tmp_path, under("in/ann", WORK["bo"][0]) | under("in/bo", done()) | {"r.csv": roster})
    options = (*DUE, "--late-penalty", 10, "--roster", tmp_path / "r.csv")
    batch = grade(tmp_path / "in", tmp_path / "out", *options)
    assert (batch.mark("ann"), batch.mark("bo")[1]) == ((5.5, "graded"), "review")
    write(tmp_path, under("in/ann", done()))
    assert "time for it has not" in grade(tmp_path / "in", batch.out).rows["ann"]["reason"]


def test_a_waiver_is_undone_by_an_empty_one(regrade):
    assert regrade("--waive", "mul").mark("ann")[0] == 5
    assert regrade("--waive", "").mark("ann")[0] == regrade().mark("ann")[0] == 6
