"""The four LMSs, in and out."""

import io
import zipfile

import pytest

from grader.errors import GradkitError
from grader.instructor.lms.roster import read_roster
from tests.support.classroom import command, done, grade, manifest, team, write, zipped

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
BLACKBOARD = """\
"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Last Access"\t"Availability"\t\
"PS 1 [Total Pts: 30 Score] |501"\t"Total [Total Pts: up to 40 Score] |7"
"Lee"\t"Ann"\t"11"\t"00123"\t"2026-10-01 10:00:00"\t"Yes"\t"{}"\t"7.50"
"Ødegård"\t"Zoë"\t"12"\t"00124"\t""\t"Yes"\t"{}"\t""
"Wu"\t"Ed"\t"15"\t"00127"\t""\t"Yes"\t"{}"\t""
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,PS 1 Points Grade <Numeric MaxPoints:30 Weight:10>,\
PS 10 Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator
#11,#ann,Lee,Ann,{},7.5,#
#12,#zoe,Ødegård,Zoë,{},,#
#15,#ed,Wu,Ed,{},,#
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
    "Blackboard": ("blackboard", BLACKBOARD, "PS 1", "30.00", "27.50"),
    "Brightspace": ("brightspace", BRIGHTSPACE, "PS 1", "30.00", "27.50"),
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
        ('student\n---\n"1,002"\n1 003\n１００４\n1.005E+03\n', ["1002", "1003", "1004", "1005"]),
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
    download = zipped({names[0]: zipped(done() | manifest("ann")), names[1]: b"corrupt"})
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


RIGHT, HALF = zipped(done()), zipped(done(mul="return g * b.data, g * a.data"))
DUE = ("--due", "2027-01-24T12:00-05:00", "--late-penalty", 10)


def fill(tmp_path, lms, *options, column="PS 1"):
    """What `export` printed and wrote, for the results in `out` and the template `sheet.csv`."""
    files = ("--template", tmp_path / "sheet.csv", "--out", tmp_path / "filled.csv")
    printed = command(
        "export", tmp_path / "out", "--format", lms, "--column", column, *files, *options
    )
    return printed, (tmp_path / "filled.csv").read_text(encoding="utf-8")


def pages(path):
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize("receipts", [True, False])
def test_blackboards_download_gives_the_username_the_time_and_the_order(receipts, tmp_path):
    ann, zoe = "PS_1_ann_lee_attempt_2027-01-2", "PS_1_zoe_attempt_2027-01-25-12-00-01"
    files = {f"{ann}3-09-00-00_z.zip": HALF, f"{ann}4-11-59-00_a.zip": RIGHT, f"{zoe}_a.zip": RIGHT}
    files |= (
        {f"{ann}4-11-59-00.txt": "Name: Ann Lee (ann_lee)\nAssignment: PS_1\n"} if receipts else {}
    )
    sheet = empty(BLACKBOARD).replace('"11"', '"ann_lee"').replace('"12"', '"zoe"')
    write(
        tmp_path, {"gradebook_ML_PS_1_2027-01-30-09-00-00.zip": zipped(files), "sheet.csv": sheet}
    )
    batch = grade(next(tmp_path.glob("*.zip")), tmp_path / "out", *DUE)
    assert {s: batch.mark(s) for s in batch.rows} == {
        "ann_lee": (6, "graded"),
        "zoe": (4.8, "graded"),
    }
    assert [line.split("\t")[6] for line in fill(tmp_path, "blackboard")[1].splitlines()[1:]] == [
        '"30.00"',
        '"24.00"',
        '""',
    ]


@pytest.mark.parametrize("roster", [True, False])
def test_brightspaces_ids_are_not_its_gradebooks_so_names_decide(roster, tmp_path):
    files = {
        "12-555 - Ann Lee - Jan 24, 2027 926 AM/z.zip": HALF,
        "12-555 - Ann Lee - Jan 24, 2027 1126 AM/a.zip": RIGHT,
        "77-555 - zoe Zoë Ødegård - Jan 24, 2027 105 PM - my - work.zip": RIGHT,
        "index.html": "<p>Comments</p>",
    }
    write(tmp_path, {"in.zip": zipped(files), "sheet.csv": empty(BRIGHTSPACE)})
    options = ("--roster", tmp_path / "sheet.csv") * roster
    assert (
        "in.zip/index.html" in grade(tmp_path / "in.zip", tmp_path / "out", *DUE, *options).printed
    )
    assert fill(tmp_path, "brightspace")[1] == BRIGHTSPACE.format("30.00", "27.00", "")


@pytest.mark.parametrize(
    ("lms", "template", "kept"),
    [
        ("canvas", CANVAS, "Student,ID,SIS User ID,SIS Login ID,Section,PS 1 (501)"),
        ("blackboard", BLACKBOARD, '"Availability"\t"PS 1 [Total Pts: 30 Score] |501"'),
        ("brightspace", BRIGHTSPACE, "MaxPoints:30 Weight:10>,End-of-Line Indicator"),
    ],
    ids=["canvas", "blackboard", "brightspace"],
)
def test_other_assignments_marks_are_warned_of_or_left_out(lms, template, kept, tmp_path):
    write(tmp_path, {"out/grades.csv": GRADES, "sheet.csv": empty(template)})
    printed, filled = fill(tmp_path, lms)
    assert "--only-column" in printed and "7.5" in filled.replace("27.5", "")
    printed, filled = fill(tmp_path, lms, "--only-column")
    assert "--only-column" not in printed and "7.5" not in filled.replace("27.5", "")
    assert filled.splitlines()[0].endswith(kept) and "27.50" in filled


def test_feedback_for_canvas_is_named_by_user_and_attachment(tmp_path):
    files = {
        "leeann_LATE_11_7_a.zip": zipped(done() | team("ann", "ed")),
        "smithcy_13_8_a.zip": b"",
    }
    write(tmp_path, {"in.zip": zipped(files), "sheet.csv": empty(CANVAS)})
    grade(tmp_path / "in.zip", tmp_path / "out", "--roster", tmp_path / "sheet.csv")
    for _ in range(2):
        printed, _ = fill(tmp_path, "canvas", "--feedback", tmp_path / "back.zip")
    ((name, page),) = pages(tmp_path / "back.zip").items()
    assert name == "leeann_LATE_11_7_feedback.html" and "<h1>Lee, Ann</h1>" in page
    assert "no upload of theirs to attach it to (1): 15" in printed
    with pytest.raises(GradkitError, match="no zip of feedback"):
        fill(tmp_path, "canvas", "--feedback", tmp_path / "in.zip")


def test_feedback_for_moodle_uses_the_downloads_folders_and_reaches_a_partner(tmp_path):
    files = {"Ann Lee_11_assignsubmission_file_/a.zip": zipped(done() | team("ann", "ed"))}
    write(tmp_path, {"in.zip": zipped(files), "sheet.csv": empty(MOODLE)})
    grade(tmp_path / "in.zip", tmp_path / "out", "--roster", tmp_path / "sheet.csv")
    fill(tmp_path, "moodle", "--feedback", tmp_path / "back.zip", column="Grade")
    found = pages(tmp_path / "back.zip")
    assert "<h1>Ann Lee</h1>" in found.pop("Ann Lee_11_assignsubmission_file_/feedback.html")
    assert "<h1>Ed Wu</h1>" in found.pop("Ed Wu_15_assignsubmission_file/feedback.html")
    assert not found


GROUPED = """\
Identifier,Full name,Status,{},Grade,Maximum Grade
Participant 11,Ann Lee,Submitted,Team B,{},30.00
Participant 12,Zoë Ødegård,Submitted,Team B,{},30.00
Participant 13,Cy Smith,Submitted,Team A,{},30.00
Participant 14,Di Neil,Submitted,Team A,{},30.00
"""
FOLDERS = {
    "Team A_12_assignsubmission_file/a.zip": RIGHT,
    "Team B_13_assignsubmission_file/a.zip": HALF,
}


@pytest.mark.parametrize(
    ("heading", "roster"), [("Group", True), ("Gruppe", True), ("Group", False)]
)
def test_a_moodle_groups_id_is_never_taken_for_a_participants(heading, roster, tmp_path):
    write(tmp_path, {"in.zip": zipped(FOLDERS), "sheet.csv": GROUPED.format(heading, *[""] * 4)})
    grade(tmp_path / "in.zip", tmp_path / "out", *("--roster", tmp_path / "sheet.csv") * roster)
    filled = fill(tmp_path, "moodle", "--feedback", tmp_path / "back.zip", column="Grade")[1]
    assert filled == GROUPED.format(heading, "27.50", "27.50", "30.00", "30.00")
    found = pages(tmp_path / "back.zip")
    assert "<b>6</b>" in found["Team A_12_assignsubmission_file/feedback.html"] and len(found) == 2


def test_a_groups_mark_goes_to_nobody_where_no_list_has_the_group(tmp_path):
    write(tmp_path, {"in.zip": zipped(FOLDERS), "sheet.csv": empty(MOODLE)})
    grade(tmp_path / "in.zip", tmp_path / "out")
    printed, filled = fill(tmp_path, "moodle", column="Grade")
    assert filled == empty(MOODLE) and "another name for their id (2): 12, 13" in printed


def test_one_members_own_business_is_not_sent_to_their_group(tmp_path):
    rows = "student,exercise,score,reason\n13,extension,2,In hospital"
    sheet = GROUPED.format("Group", *[""] * 4)
    write(tmp_path, {"in.zip": zipped(FOLDERS), "sheet.csv": sheet, "a.csv": rows})
    options = ("--roster", tmp_path / "sheet.csv", "--adjustments", tmp_path / "a.csv")
    assert "In hospital" in grade(tmp_path / "in.zip", tmp_path / "out", *options).page("13")
    printed, _ = fill(tmp_path, "moodle", "--feedback", tmp_path / "back.zip", column="Grade")
    assert "should not see (1): 13" in printed
    assert "In hospital" not in "".join(pages(tmp_path / "back.zip").values())


@pytest.mark.parametrize(
    ("heading", "time", "until"),
    [
        (
            "Last modified (%s)",
            "Wednesday, January 27, 2027, 9:00 AM",
            "Extension granted until: Friday, January 29, 2027, 11:59 PM",
        ),
        (
            "Zuletzt geändert (%s)",
            "Mittwoch, 27. Januar 2027, 09:00",
            "Frist verlängert bis: Freitag, 29. Januar 2027, 23:59",
        ),
    ],
)
def test_moodles_times_and_extensions_in_any_language(heading, time, until, tmp_path):
    sheet = f"""\
Identifier,Full name,Status,Grade,Maximum,{heading % "submission"},Online text,{heading % "grade"}
Participant 11,Ann Lee,Submitted,,30,"{time}","a - {until}",-
Participant 12,Bo Wu,"Submitted - 2 days late - {until}",,30,"{time}",,-
"""
    files = {f"{who}_assignsubmission_file/a.zip": b"" for who in ("Ann Lee_11", "Bo Wu_12")}
    write(tmp_path, {"in.zip": zipped(files), "sheet.csv": sheet})
    batch = grade(tmp_path / "in.zip", tmp_path / "out", "--roster", tmp_path / "sheet.csv", *DUE)
    assert [row["days_late"] for row in batch.rows.values()] == ["3", "0"]
