"""Move a task's champion: forward through the gates, or back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pilewright.errors import InputError, PilewrightError
from pilewright.pipeline.project.config import Config, GateSettings, compose
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.registry import gates
from pilewright.studies.predictor import Check
from pilewright.tracking import registry
from pilewright.tracking.ledger import Event, History, read_history, record_event
from pilewright.tracking.names import Version
from pilewright.tracking.store import Store

_FIRST = "The task had no champion."


@dataclass(frozen=True)
class Promotion:
    """The outcome of a promotion. `previous` is the champion that it was judged against."""

    task: str
    version: int
    previous: int | None
    outcome: Literal["promoted", "forced", "refused", "unchanged"]
    gates: list[Check]


def promote(
    project: Project,
    store: Store,
    version: Version,
    config: Config,
    *,
    reason: str = "",
    force: bool = False,
    note: Callable[[str], None] = lambda text: None,
) -> Promotion:
    """Make a version champion if it passes the gates, against any champion that lands meanwhile.

    A version that was given the alias by hand has passed no gate, so it is judged as any other.
    """
    if overrides_gates(project, config):
        raise InputError(
            "The gates cannot be overridden on a command. Change conf/gates for every promotion, "
            'or pass them this once with --force --reason "…".'
        )
    if force and not reason.strip():
        raise InputError('--force needs a reason, which is recorded: add --reason "…".')
    task, number, own = version.task, version.number, list[Check]()
    run = registry.download_results(store, version)
    while not (history := read_history(store, task)).champion == history.recorded == number:
        previous = history.recorded if history.champion == number else history.champion
        own = own or gates.score_gates(run.record, config.gates) + gates.model_gates(store, version)
        checks = list(own)
        if not run.record.simulated:
            for rival in _rivals(store, task, history, number):
                note(f"Comparing {version} with the champion, version {rival}")
                checks.append(gates.no_worse_than(rival, run, project, store, config))
        passed = all(check.passed for check in checks)
        if not passed and (run.record.simulated or not force):
            return Promotion(task, number, previous, "refused", checks)
        action: Literal["promote", "force"] = "promote" if passed else "force"
        event = Event(
            action=action, version=number, previous=previous, reason=reason.strip(), gates=checks
        )
        if record_event(store, task, history, event):
            outcome: Literal["promoted", "forced"] = "promoted" if passed else "forced"
            return Promotion(task, number, previous, outcome, checks)
    return Promotion(task, number, number, "unchanged", [])


def overrides_gates(project: Project, config: Config) -> bool:
    return config.gates != compose(project).gates


def _rivals(store: Store, task: str, history: History, challenger: int) -> list[int]:
    """The champion, and the last one recorded unless that version has been deleted."""
    existing = {version.number for version in registry.versions(store, task)} | {history.champion}
    return sorted(history.holders() & existing - {challenger})


def promote_first(store: Store, version: Version, settings: GateSettings) -> list[Check]:
    """Make a version champion if the task has none and it passes the gates, which are returned."""
    history = read_history(store, version.task)
    if history.champion is not None:
        return []
    checks = gates.score_gates(registry.download_results(store, version).record, settings)
    if all(check.passed for check in checks):
        checks += gates.model_gates(store, version)
    if all(check.passed for check in checks):
        event = Event(
            action="automatic", version=version.number, previous=None, reason=_FIRST, gates=checks
        )
        record_event(store, version.task, history, event)
    return checks


def rollback(store: Store, task: str, reason: str = "") -> Event:
    """Return to the champion before this one. Doing it again goes further back."""
    history = read_history(store, task)
    usable = {version.number for version in registry.versions(store, task) if not version.simulated}
    earlier = [number for number in history.predecessors() if number in usable]
    if not earlier:
        raise PilewrightError(f"There is no earlier {task} champion to return to.")
    event = Event(action="rollback", version=earlier[0], previous=history.champion, reason=reason)
    if not record_event(store, task, history, event):
        raise PilewrightError(
            f"Someone has just moved the {task} champion, so nothing was rolled back; "
            f"see `pilewright history {task}`."
        )
    return event
