"""What Pilewright calls its things in MLflow, and the one rule by which a name picks a version."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from pilewright.errors import InputError
from pilewright.studies.kinds import tasks

CHAMPION, CHALLENGER = "champion", "challenger"
MODEL = "model"
"""The MLflow model, among a run's artifacts."""
STORED_MODEL = f"{MODEL}/data/stored"
PREFIX = "pilewright-"
PROMOTIONS = f"{PREFIX}promotions"


def registered_name(task: str) -> str:
    """The name of a task's registered model, and of the experiment with its trainings."""
    return PREFIX + task


def trials_experiment(task: str) -> str:
    return f"{PREFIX}{task}-trials"


@dataclass(frozen=True)
class Version:
    """One registered version. `key` is that of its run folder, and is the same in every store."""

    task: str
    number: int
    run_id: str
    run_name: str
    key: str
    simulated: bool
    aliases: tuple[str, ...] = ()

    @classmethod
    def of(cls, task: str, number: int | str, run_id: str, tags: dict, aliases: dict) -> Self:
        own = tuple(sorted(alias for alias in aliases if aliases[alias] == int(number)))
        simulated = tags["data"] == "simulated"
        return cls(task, int(number), run_id, tags["run"], tags["key"], simulated, own)

    def answers_to(self, name: str) -> bool:
        """Whether a name is its number, key or alias, its run's name or the start of its id."""
        return name in (str(self.number), self.run_name, self.key, *self.aliases) or (
            len(name) >= 7 and self.run_id.startswith(name)
        )

    def __str__(self) -> str:
        return f"{self.task} version {self.number}"


def version_named(versions: Iterable[Version], name: str) -> Version | None:
    found = [version for version in versions if version.answers_to(name)]
    if len({version.key for version in found}) > 1:
        raise InputError(
            f"{name!r} could be {' or '.join(map(str, found))}; give a version's number."
        )
    return next(iter(found), None)


def check_run_name(name: str) -> None:
    """Refuse a name that a command would take for something else."""
    if (
        name.isdigit()
        or name in (CHAMPION, CHALLENGER, "reference", *tasks())
        or len(name) > 100
        or not name.isprintable()
    ):
        raise InputError(
            f"{name[:100]!r} cannot name a run; give a short one that is no number, alias or task."
        )
