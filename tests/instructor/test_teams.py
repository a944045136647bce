"""Whose each hand-in is: teams, and records that point at different people."""

import json
import zipfile

import pytest

from grader.course.assignment import Assignment
from grader.errors import GradkitError
from grader.instructor.batch.submission_checker import SubmissionChecker
from grader.instructor.grading.classlist import Classlist
from grader.instructor.intake import discover
from grader.student.submitting import submit
from grader.student.workspace import Workspace
from tests.support.answers import STOCK, skeleton
from tests.support.classroom import done, grade, team, write, zipped

ROSTER = 'student,name,login\n11,"Lee, Ann",ann\n12,"Wu, Bo",bo\n13,"Ng, Cy",cy\n'
GROUPS = "student,group\nann,Team A\nbo,Team A\ncy,Team B\n"
CANVAS_GROUPS = """\
name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"Lee, Ann",11,,ann,A,Team A,12,
"Wu, Bo",12,,bo,A,Team A,12,
"Ng, Cy",13,,cy,A,,,
"""


def by(*students):
    return zipped(team(*students) if students else {})


def moodle(name):
    return f"{name}_assignsubmission_file/a.zip"


# The uploads, the lists, and each row: whose hand-in counts for it, with ? if that is doubted.
CASES = {
    "a team's zip": ({"x.zip": by("ann", "bo")}, {}, "ann=ann bo=ann"),
    "a team on Canvas": (
        {"wubo_12_9_a.zip": by("ann", "bo")},
        {"roster": ROSTER},
        "11=12 12=12 13=",
    ),
    "a team on Canvas, with no roster": ({"wubo_12_9_a.zip": by("ann", "bo")}, {}, "12=12 ann=12"),
    "each member uploads the team's zip": (
        {"leeann_11_8_a.zip": by("s1", "s2"), "wubo_12_9_a.zip": by("s1", "s2")},
        {},
        "11=11 12=12",
    ),
    "each member's name on the team's zip": (
        {"ann.zip": by("ann", "bo"), "bo.zip": by("ann", "bo")},
        {},
        "ann=ann bo=bo",
    ),
    "a Canvas group": (
        {"teama_11_9_a.zip": by("ann")},
        {"roster": ROSTER, "groups": CANVAS_GROUPS},
        "11=11 12=11 13=",
    ),
    "a Canvas group, with no roster": (
        {"teama_11_9_a.zip": by()},
        {"groups": CANVAS_GROUPS},
        "11=11 12=11",
    ),
    "a Canvas group that names itself": (
        {"teama_11_9_a.zip": by("bo", "ann")},
        {"roster": ROSTER},
        "11=11 12=11 13=",
    ),
    "a Canvas group that nothing lists": (
        {"teama_11_9_a.zip": by()},
        {"roster": ROSTER},
        "11=11? 12= 13=",
    ),
    "Moodle's groups": (
        {moodle("Team A_13"): by("ann"), moodle("Team B_11"): by()},
        {"roster": ROSTER, "groups": GROUPS},
        "11=13 12=13 13=11",
    ),
    "a Moodle group that names itself": (
        {moodle("Team A_13"): by("ann", "bo")},
        {"roster": ROSTER},
        "11=13 12=13 13=",
    ),
    "a Moodle group that nothing lists": (
        {moodle("Team A_13"): by()},
        {"roster": ROSTER},
        "11= 12= 13= Team A_13=13?",
    ),
    "a zip named for its group": (
        {"Team A.zip": by()},
        {"groups": GROUPS},
        "ann=Team A bo=Team A cy=",
    ),
    "groups in the roster": ({"ann.zip": by()}, {"roster": GROUPS}, "ann=ann bo=ann cy="),
    "a partner with work of their own": (
        {"ann.zip": by("ann", "bo"), "bo.zip": by("bo")},
        {},
        "ann=ann? bo=bo",
    ),
    "a partner of two teams": (
        {"ann.zip": by("ann", "bo"), "cy.zip": by("cy", "bo")},
        {},
        "ann=ann? bo=ann? cy=cy?",
    ),
    "a mistyped partner": (
        {"x.zip": by("ann", "b0")},
        {"roster": ROSTER},
        "12= 13= ann=ann? b0=ann?",
    ),
    "a mistyped id of one's own": (
        {"x.zip": by("anne")},
        {"roster": ROSTER},
        "11=? 12= 13= anne=anne?",
    ),
    "a partner whom a later upload leaves out": (
        {"leeann_11_8_a.zip": by("ann", "bo"), "leeann_11_9_a.zip": by("ann")},
        {"roster": ROSTER},
        "11=11? 12=? 13=",
    ),
    "namesakes on Brightspace": (
        {"7-5 - Ann Lee - Jan 24, 2027 926 AM/a.zip": by()},
        {"roster": "student,name\n1,Ann Lee\n2,Ann Lee"},
        "1=? 2=? 7=7?",
    ),
    "a partner from another group": (
        {"x.zip": by("ann", "cy")},
        {"groups": GROUPS},
        "ann=ann? bo=ann? cy=?",
    ),
    "too large a team": ({"x.zip": by("ann", "bo", "cy")}, {}, "ann=ann? bo=ann? cy=ann?"),
    "another's manifest": ({"leeann_11_9_a.zip": by("bo")}, {"roster": ROSTER}, "11=11? 12=? 13="),
    "an id that no list has": (
        {"leeann_11_9_a.zip": by("s1")},
        {"roster": ROSTER},
        "11=11 12= 13=",
    ),
    "one manifest id twice": (
        {"leeann_11_8_a.zip": by("s1"), "wubo_12_9_a.zip": by("s1")},
        {},
        "11=11? 12=12?",
    ),
    "one manifest id twice, with no LMS": (
        {"ann.zip": by("ann"), "bo.zip": by("ann")},
        {},
        "ann=ann? bo=bo?",
    ),
    "a file's name against its manifest": (
        {"bo.zip": by("ann")},
        {"roster": ROSTER},
        "11=? 12=ann? 13=",
    ),
    "another assignment's worksheet": (
        {moodle("Ann Lee_12"): by()},
        {"roster": ROSTER},
        "11=12? 12= 13=",
    ),
    "blind marking": (
        {moodle("Participant_12"): by()},
        {"roster": "Identifier,Status,Grade\nParticipant 12,Submitted,\n"},
        "12=12",
    ),
}


def classlist(folder, uploads, lists, team_size=2):
    ps1 = Assignment(STOCK, "ps1", team_size=team_size)
    senders = [handin.sender for handin in discover([write(folder / "in", uploads)], ps1)]
    return Classlist(senders, ps1, **{name: write(folder, lists) / name for name in lists})


def rows(found):
    seats = sorted(found.seats.items())
    return " ".join(
        f"{id}={s.sender.id if s.sender else ''}{'?' * bool(s.doubts)}" for id, s in seats
    )


@pytest.mark.parametrize(("uploads", "lists", "expected"), CASES.values(), ids=CASES)
def test_whose_it_is(uploads, lists, expected, tmp_path):
    assert rows(classlist(tmp_path, uploads, lists)) == expected


def test_a_rosters_groups_are_no_teams_where_everyone_works_alone(tmp_path):
    found = classlist(tmp_path, {"ann.zip": by()}, {"roster": GROUPS}, team_size=1)
    assert rows(found) == "ann=ann bo= cy=" and "--groups" in found.warnings[0]


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        (GROUPS + "ann,Team B\n", "line 5: ann is in 'Team B', and in"),
        (ROSTER, "student and group"),
    ],
)
def test_a_bad_file_of_groups_is_refused(groups, cause, tmp_path):
    with pytest.raises(GradkitError, match=cause):
        classlist(tmp_path, {"ann.zip": by()}, {"groups": groups})


@pytest.mark.slow
def test_a_team_is_checked_and_marked_once_and_each_member_has_a_page(tmp_path, monkeypatch):
    checked, check = [], SubmissionChecker.check
    monkeypatch.setattr(SubmissionChecker, "check", lambda *a: checked.append(1) or check(*a))
    work = zipped(done(mul="return g * b.data, g * a.data") | team("ann", "bo", "cy"))
    decisions = "bo,mul,0.75,fair\ncy,bonus,1,hers alone\nann+bo+cy,bonus,0.5,for all"
    files = {
        "in/ann.zip": work,
        "in/bo.zip": work,
        "a": f"student,exercise,score,reason\n{decisions}",
    }
    batch = grade(write(tmp_path, files) / "in", tmp_path / "out", "--adjustments", tmp_path / "a")
    assert [batch.mark(s) for s in batch.rows] == [(6.25, "graded")] * 2 + [(7.25, "graded")]
    assert len(checked) == 1
    assert "ann · bo · cy" in batch.page("ann") and "hers alone" not in batch.page("ann")
    assert "cy: 7.25/6 graded" in grade(tmp_path / "in", batch.out, "--student", "cy").printed

    write(tmp_path, {"in/bo.zip": zipped(done() | team("ann", "bo", "cy"))})
    batch = grade(tmp_path / "in", batch.out, "--forget")
    assert (batch.mark("ann"), batch.mark("bo")) == ((5.5, "review"), (6, "review"))

    (tmp_path / "in/bo.zip").unlink()
    write(tmp_path, {"in/ann.zip": zipped(done() | team("ann", "bo"))})
    assert list(grade(tmp_path / "in", batch.out).rows) == ["ann", "bo"]
    assert sorted(path.stem for path in batch.out.glob("feedback/*")) == ["ann", "bo"]


def test_a_team_stands_when_a_latecomer_is_graded_alone(tmp_path):
    grade(write(tmp_path / "in", {"x.zip": by("ann", "bo")}), tmp_path / "out")
    assert list(grade(write(tmp_path / "late", {"cy.zip": b""}), tmp_path / "out").rows) == [
        "ann",
        "bo",
        "cy",
    ]


def test_submit_names_each_member_once(tmp_path):
    workspace, _ = Workspace.create(tmp_path)
    packed = submit(workspace, ["ann", "bo", "ANN"])
    with zipfile.ZipFile(packed.path) as archive:
        assert json.loads(archive.read("submission.json"))["students"] == ["ann", "bo"]


def test_a_partner_does_not_lose_a_mark_in_silence(tmp_path):
    write(tmp_path, {"in/leeann_11_8_a.zip": by("ann", "bo"), "roster": ROSTER})
    grade(tmp_path / "in", tmp_path / "out", "--roster", tmp_path / "roster")
    for _ in range(2):
        batch = grade(write(tmp_path / "late", {"leeann_11_9_a.zip": by("ann")}), tmp_path / "out")
        assert "had a mark for the submission '11'" in batch.rows["12"]["reason"]
    assert batch.mark("13")[1] == "missing"


def test_neither_a_late_copy_nor_a_late_message_makes_a_team_late(tmp_path):
    work, name = zipped(done() | team("ann", "bo")), "PS_%s_attempt_2027-01-%s-10-00-00%s"
    files = {name % ("ann", 23, "_a.zip"): work, name % ("bo", 26, "_a.zip"): work}
    files |= {name % ("ann", 27, ".txt"): "Name: Ann Lee (ann)\nComments: Thanks!"}
    late = ("--due", "2027-01-24", "--late-penalty", 10)
    batch = grade(write(tmp_path / "in", files), tmp_path / "out", *late)
    assert batch.mark("ann") == batch.mark("bo") == (6, "graded")
    (tmp_path / "in" / (name % ("ann", 23, "_a.zip"))).unlink()
    (tmp_path / "in" / (name % ("ann", 27, ".txt"))).unlink()
    assert grade(tmp_path / "in", batch.out).mark("ann") == (4.8, "graded")


def test_an_empty_workspace_does_not_quietly_replace_a_teams_mark(tmp_path):
    files = {
        "ann.zip": zipped(done() | team("ann", "bo")),
        "bo.zip": zipped(skeleton() | team("bo")),
    }
    assert grade(write(tmp_path / "in", files), tmp_path / "out").mark("bo") == (0, "review")
