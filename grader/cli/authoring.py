"""The commands for changing the course itself. They run inside a clone."""

import json
from typing import Annotated

import typer

from .app import AUTHORS, Targets, app


@app.command(rich_help_panel=AUTHORS)
def build(
    check: Annotated[bool, typer.Option("--check", help="Only report what has drifted.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite edited files.")] = False,
) -> None:
    """Generate autograd/, the notebooks and the public reference outputs."""
    from ..instructor.building import generate
    from ..instructor.building.clone import Clone

    stale = generate.build(Clone.find(), check, force)
    for name in stale:
        print(f"{'drifted' if check else 'built'}: {name}")
    if check and stale:
        print("Run `gradkit build`, and remove any file that it does not generate.")
        raise typer.Exit(1)
    print("The generated files are up to date.")


@app.command(rich_help_panel=AUTHORS)
def mutate(
    targets: Targets = None,
    sample: Annotated[int | None, typer.Option(min=1, help="Try only this many mutants.")] = None,
    seed: Annotated[int, typer.Option(help="Chooses the sample.")] = 0,
) -> None:
    """Plant small errors in the solutions, and list those that the probes miss."""
    from rich.console import Console
    from rich.progress import track

    from ..course import select
    from ..instructor.building.clone import Clone
    from ..instructor.mutating import trials

    clone, console = Clone.find(), Console(stderr=True)
    planned = trials.plan(clone, select(targets or []), sample, seed)
    running = trials.run(clone, planned)
    quiet = not console.is_terminal
    outcomes = list(track(running, "Mutants", len(planned), console=console, disable=quiet))
    problems = [o for o in outcomes if o.unexplained or o.wrongly_failed]
    for outcome in problems:
        label = "survived" if outcome.survived else "listed as equivalent, but failed"
        print(f"{outcome.exercise}: {label}: {json.dumps(outcome.change, ensure_ascii=False)}")
    survivors = sum(outcome.survived for outcome in outcomes)
    unexplained = sum(outcome.unexplained for outcome in outcomes)
    print(
        f"{len(outcomes)} mutants: {len(outcomes) - survivors} caught, "
        f"{survivors - unexplained} equivalent, {unexplained} unexplained."
    )
    if problems:
        print(f"For each, mend a probe or its entry in {trials.EQUIVALENTS}/<unit>.toml.")
        raise typer.Exit(1)
