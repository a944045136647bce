"""Canvas and Moodle, in and out."""

import pytest

from grader.errors import GradkitError
from grader.instructor.lms.roster import read_roster
from tests.support.classroom import command, done, grade, manifest, write, zipped

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,PS 1 (501),PS 10 (510),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,30.00,10.00,(read only)
"Lee, Ann",11,00123,ann,A,{},7.50,75.00
"Ødegård, Zoë",12,00124,zoe,A,{},,
"Smith, Jr., Cy",13,00125,cy,"A, B",,,
"O""Neil, Di",14,00126,di,A,EX,,
"Wu, Ed",15,00127,ed,A,{},,
"""
MOODLE = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum Grade",\
"Last modified (submission)","Last modified (grade)"
"Participant 11","Ann Lee",ann@example.edu,Submitted,{},30.00,"Friday, 2 October 2026, 1:05 PM",-
"Participant 12","Zoë Ødegård",zoe@example.edu,Submitted,{},30.00,-,-
"Participant 13","Cy Smith",cy@example.edu,Submitted,,30.00,-,-
"Participant 15","Ed Wu",ed@example.edu,"No submission",{},30.00,-,-
"""
GERMAN = """\
ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Zuletzt geändert (Bewertung)
Teilnehmer/in11;Ann Lee;ann@example.edu;Abgegeben;{};30,00;-
Teilnehmer/in12;Zoë Ødegård;zoe@example.edu;Abgegeben;{};30,00;-
Teilnehmer/in15;Ed Wu;ed@example.edu;Keine Abgabe;{};30,00;-
"""
GRADES = """\
student,score,max_score,status
11,6,6,graded
12,5.5,6,graded
13,5,6,review
14,6,6,graded
15,0,6,missing
"""
SAVED = {
    "as it came": lambda text: text.encode(),
    "with a BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16, big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "capitals": lambda text: text.upper().encode(),
    "a title and blank rows": lambda text: f"Autumn term\n,,\n\n{text}\n,,,\n".encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}
TEMPLATES = {
    "Canvas": ("canvas", CANVAS, "PS 1", "30.00", "27.50"),
    "Moodle": ("moodle", MOODLE, "Grade", "30.00", "27.50"),
    "Moodle in German": ("moodle", GERMAN, "Bewertung", "30,00", "27,50"),
}


def empty(template):
    return template.format("", "", "")


@pytest.fixture
def export(tmp_path):
    def run(lms, template, column, *options, grades=GRADES):
        write(tmp_path, {"grades.csv": grades, "template.csv": template})
        files = ("--template", tmp_path / "template.csv", "--out", tmp_path / "filled.csv")
        command("export", tmp_path, "--format", lms, "--column", column, *files, *options)
        return (tmp_path / "filled.csv").read_bytes()

    return run


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("case", TEMPLATES.values(), ids=TEMPLATES)
def test_marks_are_scaled_and_no_other_byte_changes(case, save, export, tmp_path):
    lms, template, column, *marks = case
    assert export(lms, save(empty(template)), column) == save(template.format(*marks, ""))
    people = read_roster(tmp_path / "template.csv")[1]
    assert [person.ids[0] for person in people][:2] == ["11", "12"]
    assert people[-1].ids[0] == "15"


def test_missing_students_get_zero_only_when_asked(export):
    filled = export("canvas", empty(CANVAS), "ps 1 (501)", "--zero-missing")
    assert filled.decode() == CANVAS.format("30.00", "27.50", "0.00")


@pytest.mark.parametrize("student", ["00123", "123", "ANN", "ann@example.edu", "Ann Lee"])
def test_canvas_students_match_by_any_id_or_by_name(student, export):
    grades = f"student,score,max_score,status\n{student},3,6,graded"
    filled = export("canvas", empty(CANVAS), "PS 1", grades=grades)
    assert filled.decode() == CANVAS.format("15.00", "", "")


def test_a_bonus_is_capped_for_moodle_which_would_skip_it(export):
    grades = "student,score,max_score,status\n11,7,6,graded"
    assert b",30.00,30.00," in export("moodle", empty(MOODLE), "Grade", grades=grades)
    assert b",35.00," in export("canvas", empty(CANVAS), "PS 1", grades=grades)


@pytest.mark.parametrize(
    ("template", "column", "cause"),
    [
        (empty(CANVAS), "PS1", r"no column called 'PS1'.*'PS 1 \(501\)'"),
        (empty(CANVAS).replace("PS 10", "PS 1"), "PS 1", "several columns"),
        (empty(CANVAS).replace("Points Possible", ""), "PS 1", "no 'Points Possible' row"),
        (empty(CANVAS).replace("30.00", ""), "PS 1", "worth no points"),
        (empty(CANVAS).replace(",12,", ",11,"), "PS 1", "fits lines 4 and 5"),
        (empty(CANVAS).replace('"Lee, Ann"', "Lee, Ann"), "PS 1", "line 4: it has 9 cells"),
        (empty(CANVAS).replace(",1", ",9"), "PS 1", "No graded student"),
        (empty(MOODLE), "Grade", "the columns Student and ID"),
        pytest.param(zipped({"xl/workbook.xml": ""}), "PS 1", "Save it as CSV", id="xlsx"),
    ],
)
def test_a_doubtful_template_is_refused_with_the_cause(template, column, cause, export, tmp_path):
    with pytest.raises(GradkitError, match=cause):
        export("canvas", template, column)
    assert not (tmp_path / "filled.csv").exists()


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("student\n007\nSmith, Jr.\n", ["007", "Smith, Jr."]),
        ('sep=;\nName;Student\nAnn;="007"\n', ["007"]),
        ("student,id\nann,1\n", ["ann"]),
        ("LastName,FirstName,ID,Section\nLee,Ann,11,A\nStudent,Test,99,A\n", ["11"]),
        ("student\n1002.0\nAnn\xa0Lee\n", ["1002", "Ann Lee"]),
        ("Student\tSection\n007\tA\n", ["007"]),
    ],
)
def test_plain_rosters(text, ids, tmp_path):
    people = read_roster(write(tmp_path, {"r.csv": text}) / "r.csv")[1]
    assert [person.ids[0] for person in people] == ids


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ann\nbo\n", "a `student` column"),
        ("student\n1.2E+11\n", "rounded"),
        ("student,Student\n", "two columns"),
    ],
)
def test_a_doubtful_roster_is_refused_with_the_cause(text, cause, tmp_path):
    with pytest.raises(GradkitError, match=cause):
        read_roster(write(tmp_path, {"r.csv": text}) / "r.csv")


@pytest.mark.parametrize(
    ("lms", "template", "column", "names"),
    [
        ("canvas", CANVAS, "PS 1", ["leeann_LATE_11_7_a.zip", "smithcy_13_8_a.zip"]),
        (
            "moodle",
            MOODLE,
            "Grade",
            ["Ann Lee_11_assignsubmission_file/a.zip", "Cy Smith_13_assignsubmission_file_/a.zip"],
        ),
    ],
    ids=["canvas", "moodle"],
)
def test_from_the_download_to_the_upload(lms, template, column, names, tmp_path):
    download = zipped({names[0]: zipped(done() | manifest("zoe")), names[1]: b"corrupt"})
    write(tmp_path, {"download.zip": download, "sheet.csv": empty(template)})
    late = ("--due", "2026-10-02T13:00+00:00", "--late-penalty", 10)
    sheet, filled = tmp_path / "sheet.csv", tmp_path / "filled.csv"
    batch = grade(tmp_path / "download.zip", tmp_path / "out", "--roster", sheet, *late)
    marks = [batch.mark(student) for student in ("11", "12", "13")]
    assert marks == [(5.4, "graded"), (0, "missing"), (0, "review")]
    for results in (batch.out, batch.out / "results"):
        options = ("--format", lms, "--template", sheet, "--column", column, "--out", filled)
        command("export", results, *options)
        assert filled.read_bytes().decode() == template.format("27.00", "", "")
