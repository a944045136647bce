"""A check's report in the forms that GitHub Actions and GitLab CI display."""

import json
import re
from collections.abc import Iterator
from html import escape
from pathlib import PurePosixPath
from xml.etree import ElementTree

from ..judging.results import Report, Verdict

# The characters that XML 1.0 cannot hold. A student's exception may have any.
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def report_files(report: Report, folder: PurePosixPath) -> dict[str, str]:
    """Each file's text, by its name. `folder` is the workspace's place in the repository."""
    return {
        "results.json": json.dumps(report.to_json(), indent=2) + "\n",
        "junit.xml": junit(report),
        "summary.md": summary(report),
        "code-quality.json": json.dumps(list(_findings(report, folder)), indent=2) + "\n",
    }


def summary(report: Report) -> str:
    """Markdown: the score, a row for each unit, and what is wrong with each exercise."""
    lines = [f"## gradkit: {report.score:g} of {report.max_score:g} points", ""]
    lines += ["| unit | points | passed | to mend | not started |", "|---|---|---|---|---|"]
    for unit, verdicts in _by_unit(report).items():
        part = Report(report.seed, verdicts)
        cells = (
            unit,
            f"{part.score:g} / {part.max_score:g}",
            f"{sum(v.passed for v in verdicts)} of {len(verdicts)}",
            ", ".join(f"`{v.id}`" for v in _mistakes(part)),
            ", ".join(f"`{v.id}`" for v in verdicts if v.status == "todo"),
        )
        lines.append(f"| {' | '.join(cells)} |")
    for verdict in _mistakes(report):
        place = f"`{verdict.file}`" + (f", line {verdict.line}" if verdict.line else "")
        lines += ["", f"### {_title(verdict)}", "", place, "", _verbatim(verdict.message)]
    if report.notes:
        lines += ["", "### Also noticed", "", _verbatim("\n".join(report.notes))]
    return "\n".join(lines) + "\n"


def annotations(report: Report, folder: PurePosixPath) -> Iterator[str]:
    """GitHub's workflow commands, which mark the failing lines."""
    for verdict in _mistakes(report):
        level = "warning" if verdict.status == "blocked" else "error"
        place = {"file": folder / verdict.file, "line": verdict.line or 1, "title": _title(verdict)}
        fields = ",".join(f"{key}={_quote(str(value), ':,')}" for key, value in place.items())
        yield f"::{level} {fields}::{_quote(verdict.message)}"


def junit(report: Report) -> str:
    root = ElementTree.Element("testsuites", _counts(report.exercises), name="gradkit")
    for unit, verdicts in _by_unit(report).items():
        suite = ElementTree.SubElement(root, "testsuite", _counts(verdicts), name=f"unit {unit}")
        for verdict in verdicts:
            names = {"classname": f"unit {unit}", "name": verdict.id, "file": verdict.file}
            case = ElementTree.SubElement(suite, "testcase", names)
            if not verdict.passed:
                problem = {"message": _title(verdict), "type": verdict.status}
                ElementTree.SubElement(case, _junit_tag(verdict), problem).text = verdict.message
            if verdict.output:
                ElementTree.SubElement(case, "system-out").text = verdict.output
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _findings(report: Report, folder: PurePosixPath) -> Iterator[dict[str, object]]:
    """GitLab's code quality report, which marks the failing lines in a merge request."""
    for verdict in _mistakes(report):
        place = {"path": str(folder / verdict.file), "lines": {"begin": verdict.line or 1}}
        yield {
            "description": f"{verdict.id}: {verdict.message}",
            "check_name": verdict.diagnosis or verdict.status,
            "fingerprint": f"gradkit-{verdict.id}-{verdict.diagnosis or verdict.status}",
            "severity": "minor" if verdict.status == "blocked" else "major",
            "location": place,
        }


def _mistakes(report: Report) -> list[Verdict]:
    return [verdict for verdict in report.exercises if verdict.status not in ("passed", "todo")]


def _by_unit(report: Report) -> dict[str, list[Verdict]]:
    units: dict[str, list[Verdict]] = {}
    for verdict in report.exercises:
        units.setdefault(verdict.unit, []).append(verdict)
    return units


def _title(verdict: Verdict) -> str:
    return f"{verdict.id}: {verdict.status}" + (f" ({d})" if (d := verdict.diagnosis) else "")


def _junit_tag(verdict: Verdict) -> str:
    return "error" if verdict.status in ("error", "timeout") else "failure"


def _counts(verdicts: list[Verdict]) -> dict[str, str]:
    tags = [_junit_tag(verdict) for verdict in verdicts if not verdict.passed]
    counts = {"tests": len(verdicts), "failures": tags.count("failure")}
    return {name: str(n) for name, n in (counts | {"errors": tags.count("error")}).items()}


def _verbatim(text: str) -> str:
    return f"<pre>{escape(text, quote=False)}</pre>"


def _quote(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", text)
