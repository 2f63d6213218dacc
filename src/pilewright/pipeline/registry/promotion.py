"""Move a task's champion: forward through the gates, or back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from pilewright.errors import InputError, PilewrightError
from pilewright.pipeline.project.config import Config, GateSettings, compose
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.registry import gates
from pilewright.pipeline.registry.comparison import registered_rival
from pilewright.pipeline.registry.pairing import Rival
from pilewright.studies.kinds import BUILT_IN
from pilewright.studies.predictor import Check
from pilewright.studies.ranges import lost_cases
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
    lost: list[str] = field(default_factory=list)
    """The cases that the model in use answered, and this one does not."""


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
    run, model = registry.download_results(store, version), registry.download_model(store, version)
    while not (history := read_history(store, task)).champion == history.recorded == number:
        previous = history.recorded if history.champion == number else history.champion
        own = own or gates.score_gates(run, config.gates) + gates.model_gates(store, version)
        checks, lost = list(own), list[str]()
        if not run.record.simulated:
            for rival in _rivals(store, task, history, number):
                if isinstance(rival, Check):
                    checks.append(rival)
                    continue
                note(f"Comparing {version} with {rival.name}")
                checks.append(gates.no_worse_than(rival, run, project, config.gates))
                lost += lost_cases(rival.model.predictor.scope(), model.predictor.scope())
        passed = all(check.passed for check in checks)
        if not passed and (run.record.simulated or not force):
            return Promotion(task, number, previous, "refused", checks, lost)
        action: Literal["promote", "force"] = "promote" if passed else "force"
        event = Event(
            action=action, version=number, previous=previous, reason=reason.strip(), gates=checks
        )
        if record_event(store, task, history, event):
            outcome: Literal["promoted", "forced"] = "promoted" if passed else "forced"
            return Promotion(task, number, previous, outcome, checks, lost)
    return Promotion(task, number, number, "unchanged", [])


def overrides_gates(project: Project, config: Config) -> bool:
    return config.gates != compose(project).gates


def _rivals(store: Store, task: str, history: History, challenger: int) -> list[Rival | Check]:
    """The champion and the last one recorded, if it still exists, or else the reference model.

    A champion that Pilewright did not register stands here as a failed gate.
    """
    known = {version.number: version for version in registry.versions(store, task)}
    foreign = "Pilewright did not register it, so it has no scores to compare"
    rivals: list[Rival | Check] = [
        registered_rival(store, known[number])
        if number in known
        else Check(f"no worse than version {number}", False, foreign)
        for number in sorted(history.holders() & {*known, history.champion} - {challenger})
    ]
    return rivals or ([Rival.reference(task)] if task in BUILT_IN else [])


def promote_first(
    project: Project, store: Store, version: Version, settings: GateSettings
) -> list[Check]:
    """Make a version champion if the task has none and it passes the gates, which are returned.

    It must also answer all that the reference model does. Only a person may give answers up.
    """
    history = read_history(store, version.task)
    if history.champion is not None:
        return []
    run = registry.download_results(store, version)
    checks = gates.score_gates(run, settings)
    if not version.simulated and version.task in BUILT_IN:
        rival = Rival.reference(version.task)
        checks.append(gates.no_worse_than(rival, run, project, settings))
        checks.append(gates.answers_as_much(rival, registry.download_model(store, version)))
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
