"""What the registry's commands print."""

from collections.abc import Sequence
from itertools import product

import typer

from pilewright.cli.output import print_table
from pilewright.learning.metrics import LABELS
from pilewright.pipeline.registry.comparison import ComparedRun, Comparison, Difference
from pilewright.pipeline.registry.promotion import Promotion
from pilewright.pipeline.registry.reproduction import Reproduction
from pilewright.studies.predictor import Check
from pilewright.tracking.ledger import History
from pilewright.tracking.names import Version

_SCORES = ("log_error", "mean_error_pct", "median_error_pct", "mae", "bias", "cov", "coverage")
_ACTIONS = {
    "automatic": "promoted by the pipeline",
    "promote": "promoted",
    "force": "FORCED past failed gates",
    "rollback": "restored by a rollback",
}


def print_comparison(result: Comparison) -> None:
    runs, first = result.runs, result.runs[0].version
    header = [f"Version {run.version.number}" for run in runs]
    rows = [
        ["run", *(run.version.run_name for run in runs)],
        ["aliases", *(", ".join(run.version.aliases) or "–" for run in runs)],
        ["data", *(run.data for run in runs)],
        *([name, *("–" if v is None else v for v in row)] for name, row in result.changes.items()),
    ]
    print_table("The runs, and what differs", ["", *header], rows)
    _print_scores("Held-out scores", [run for run in runs if not run.unpaired])
    paired = [
        [run.version.number, found.target, found, found.groups, _verdict(found)]
        for run in runs
        for found in run.differences
    ]
    if paired:
        print_table(
            f"{LABELS[result.metric]}, less that of version {first.number}",
            ["Version", "Target", "Difference (95% interval)", "Groups", "Verdict"],
            paired,
        )
    for run in runs:
        if run.unpaired:
            _print_scores(f"Not comparable with version {first.number}: {run.unpaired}", [run])


def _print_scores(title: str, runs: Sequence[ComparedRun]) -> None:
    rows = []
    for target, run in product(runs[0].scores, runs):
        if scores := run.scores.get(target):
            shown = [f"{scores[name]:.3g}" if name in scores else "–" for name in _SCORES]
            rows.append([target, run.version.number, *shown])
    print_table(title, ["Target", "Version", *(LABELS[name] for name in _SCORES)], rows)


def _verdict(difference: Difference) -> str:
    if difference.high < 0:
        return "better"
    return "worse" if difference.low > 0 else "no clear difference"


def _print_checks(title: str, checks: Sequence[Check]) -> None:
    rows = [[check.name, "pass" if check.passed else "FAIL", check.detail] for check in checks]
    print_table(title, ["Check", "Result", "Figures"], rows)


def print_promotion(result: Promotion) -> None:
    if result.gates:
        _print_checks(f"Gates for {result.task} version {result.version}", result.gates)
    if result.outcome != "refused":
        state = {"promoted": "now", "forced": "now, by force,", "unchanged": "already"}
        typer.echo(
            f"The {result.task} champion is {state[result.outcome]} version {result.version}."
        )


def print_history(task: str, history: History, versions: Sequence[Version]) -> None:
    rows = [[v.number, ", ".join(v.aliases), v.run_name, v.run_id] for v in versions]
    print_table(f"Versions of the {task} model", ["Version", "Aliases", "Run", "Run id"], rows)
    for event in history.events:
        replaced = f" in place of version {event.previous}" if event.previous else ""
        typer.echo(
            f"{event.at:%Y-%m-%d %H:%M:%S} UTC, {event.by}: version {event.version} "
            f"{_ACTIONS[event.action]}{replaced}. {event.reason}".strip()
        )
        for gate in event.gates:
            typer.echo(f"  {'pass' if gate.passed else 'FAIL'}  {gate.name}: {gate.detail}")
    if history.champion is None:
        typer.echo("There is no champion, so predictions use the reference model.")
    elif history.recorded != history.champion:
        typer.echo(f"Version {history.champion} was made champion outside Pilewright, unchecked.")


def print_reproduction(result: Reproduction) -> None:
    _print_checks(f"Run {result.version.run_name}, trained again", result.checks)
    for change in result.changes:
        typer.echo(change)
    if result.matches:
        typer.echo("The numbers match.")
