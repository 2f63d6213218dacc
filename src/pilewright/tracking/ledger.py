"""The history of a task's champions, which also decides between promotions made at once.

Event n is the parameter n of one run. The store's database lets a parameter be written only
once, so of two people who both saw n - 1 events, exactly one records event n, whichever machines
they are on. The alias then follows the last event.
"""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from mlflow.entities import Run
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException
from pydantic import BaseModel, Field

from pilewright.errors import InputError, PilewrightError
from pilewright.studies.predictor import Check
from pilewright.tracking.address import current_user
from pilewright.tracking.names import CHAMPION, PROMOTIONS, registered_name
from pilewright.tracking.registry import registered_model
from pilewright.tracking.store import Store, set_value

_LEDGER, _APPLIED = "promotions_run", "promotions_applied"
_LONGEST_PARAMETER, _LONGEST_DETAIL = 6000, 400
_MOST_CASES, _LONGEST_CASE = 10, 150


class Event(BaseModel, frozen=True):
    action: Literal["automatic", "promote", "force", "rollback"]
    version: int
    previous: int | None
    reason: str
    gates: list[Check] = []
    lost: list[str] = []
    """The cases that the model before answered, and this one does not."""
    by: str = Field(default_factory=current_user)
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True)
class History:
    """A task's promotions. `champion` follows the alias, which may have been moved by hand."""

    events: list[Event]
    champion: int | None

    @property
    def recorded(self) -> int | None:
        """The champion according to the events."""
        return self.events[-1].version if self.events else None

    def holders(self) -> set[int]:
        return {number for number in (self.champion, self.recorded) if number is not None}

    def predecessors(self) -> list[int]:
        """The earlier champions that have not been rolled back, latest first."""
        line: list[int] = []
        for event in self.events:
            if event.action == "rollback":
                while line and line.pop() != event.version:
                    pass
            elif event.previous is not None and line[-1:] != [event.previous]:
                line.append(event.previous)
            line.append(event.version)
        return [number for number in reversed(line) if number != self.champion]


def ensure_registered_model(store: Store, task: str) -> None:
    """Create a task's registered model together with its ledger, so that it has exactly one."""
    if registered_model(store, task):
        return
    experiment, name = store.experiment(PROMOTIONS), f"{task} promotions"
    unused = [run for run in store.runs(experiment) if run.info.run_name == name]
    unused = [run for run in unused if not run.data.params]
    for run in unused or [store.client.create_run(experiment, run_name=name)]:
        store.client.set_terminated(ledger := run.info.run_id)
    description = (
        f"Pilewright's {task} models. The `champion` is in use, and the `challenger` is the latest."
        f" Move the champion with `pilewright promote {task}`, which checks and records the move."
    )
    try:
        store.client.create_registered_model(registered_name(task), {_LEDGER: ledger}, description)
    except MlflowException:
        if not registered_model(store, task):
            raise


def _ledger(store: Store, model: RegisteredModel) -> Run:
    if _LEDGER not in model.tags:
        raise PilewrightError(
            f"The registered model {model.name} has lost its tag `{_LEDGER}`; in the MLflow UI, "
            f"set it to the id of this task's run in the experiment {PROMOTIONS}."
        )
    return store.client.get_run(model.tags[_LEDGER])


def writable_ledger(store: Store, task: str) -> str:
    """The id of a task's ledger run, which is restored if it was deleted."""
    ledger = _ledger(store, store.client.get_registered_model(registered_name(task))).info
    if ledger.lifecycle_stage == "deleted":
        store.experiment(PROMOTIONS)
        store.client.restore_run(ledger.run_id)
    return ledger.run_id


def read_history(store: Store, task: str) -> History:
    """A task's history. This also moves the alias, if the last event's recorder has not yet."""
    client, name = store.client, registered_name(task)
    while model := registered_model(store, task):
        entries = _ledger(store, model).data.params
        numbers = sorted(filter(str.isdigit, entries), key=int)
        events = [Event.model_validate_json(entries[number]) for number in numbers]
        if int(model.tags.get(_APPLIED, 0)) == len(events):
            champion = model.aliases.get(CHAMPION)
            return History(events, int(champion) if champion else None)
        last = events[-1]
        note = f"{last.at:%Y-%m-%d}, {last.action} by {last.by}. {last.reason}".strip()
        set_value(client.set_registered_model_alias, name, CHAMPION, str(last.version))
        set_value(client.set_model_version_tag, name, str(last.version), "made_champion", note)
        set_value(client.set_registered_model_tag, name, _APPLIED, len(events))
    return History([], None)


def record_event(store: Store, task: str, seen: History, event: Event) -> bool:
    """Add an event and move the alias, unless another event has been added since `seen`."""
    brief = [replace(gate, detail=gate.detail[:_LONGEST_DETAIL]) for gate in event.gates]
    lost = [case[:_LONGEST_CASE] for case in event.lost[:_MOST_CASES]]
    if more := len(event.lost) - len(lost):
        lost.append(f"and {more} more, which `pilewright compare` lists")
    entry = (event := event.model_copy(update={"gates": brief, "lost": lost})).model_dump_json()
    if len(entry) > _LONGEST_PARAMETER:
        raise InputError("The reason is too long to record; give it in a few sentences.")
    ledger = writable_ledger(store, task)
    try:
        store.client.log_param(ledger, f"{len(seen.events) + 1:04}", entry)
    except MlflowException:
        if len(read_history(store, task).events) == len(seen.events):
            raise
    return read_history(store, task).events[len(seen.events)] == event
