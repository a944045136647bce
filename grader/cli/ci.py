"""The command that a workspace's CI runs."""

import os
from pathlib import Path, PurePosixPath
from typing import Annotated

import typer

from ..files import write_atomic
from .app import STUDENTS, Targets, app
from .checking import run_check
from .student import Where


@app.command(rich_help_panel=STUDENTS)
def ci(
    targets: Targets = None,
    workspace: Where = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the reports go.")] = Path(
        "gradkit-report"
    ),
) -> None:
    """Check, and write the reports that GitHub Actions and GitLab CI show. Exits as check does."""
    from ..student.ci import annotations, report_files, summary
    from ..student.workspace import Workspace
    from .terminal import print_report

    (report, syllabus), root = run_check(workspace, targets), Workspace.find(workspace).root
    repository = next((p for p in (root, *root.parents) if (p / ".git").exists()), root)
    folder = PurePosixPath(root.relative_to(repository).as_posix())
    for name, text in report_files(report, folder).items():
        write_atomic(out / name, text)
    print_report(report, syllabus)
    if page := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(page, "a", encoding="utf-8", errors="replace") as stream:
            stream.write(summary(report))
    if os.environ.get("GITHUB_ACTIONS"):
        print(*annotations(report, folder), sep="\n")
    raise typer.Exit(0 if report.passed else 1)
