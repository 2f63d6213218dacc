"""Commands that make a project and train in it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pilewright.cli.output import AsJson, Overrides, TaskName, note, print_json, show
from pilewright.pipeline import stages
from pilewright.pipeline.project.layout import Project

if TYPE_CHECKING:
    from pilewright.pipeline.outcome import Outcome

app = typer.Typer()


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a project, with the bundled anchor tests, ready for `dvc repro`."""
    from pilewright.pipeline.project.init import init_project

    note(f"Made a project in {init_project(folder).root}. Change to it and run `dvc repro`.")


@app.command()
def train(task: TaskName, overrides: Overrides = None, as_json: AsJson = False) -> None:
    """Train, track and register one run, or a sweep (key=a,b). Run it again to resume."""
    project = Project.require()
    from pilewright.pipeline.sweeps import train_and_register

    results = []
    for outcome in train_and_register(project, task, overrides or []):
        place = {"run_id": outcome.run_id, "version": outcome.version, "report": outcome.report}
        results.append(place | outcome.record.model_dump())
        if not as_json:
            _show(outcome)
    if as_json:
        print_json(results)


@app.command(hidden=True)
def stage(name: str, task: Annotated[str, typer.Argument()] = "") -> None:
    """Run one stage of dvc.yaml."""
    project = Project.require()
    if name == "seed":
        from pilewright.pipeline.project.seed import seed_data

        seed_data(project)
    elif name == "compose":
        stages.compose(project)
    elif name == "summary":
        for outcome in stages.outcomes(project):
            _show(outcome)
        if reminder := stages.experiment_in_place(project):
            typer.echo(reminder)
    else:
        getattr(stages, name)(project, task)


def _show(outcome: "Outcome") -> None:
    show(outcome.tables)
    typer.echo("\n".join(outcome.lines) + "\n")
