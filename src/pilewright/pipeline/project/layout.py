"""Where a project keeps its things."""

import os
from dataclasses import dataclass
from pathlib import Path

from pilewright.errors import PilewrightError
from pilewright.studies.kinds import project_root, task_folder

REPLACED = "experiment_replaces"
"""The key of params.yaml that marks the settings of a DVC experiment."""


def template_folder() -> Path:
    """Holds the stock `conf/` and `dvc.yaml`: inside an installed package, or atop a checkout."""
    package = Path(__file__).parents[2]
    return package / "template" if (package / "template").is_dir() else package.parents[1]


@dataclass(frozen=True)
class Project:
    """A folder with `conf/`, `data.dvc` and `dvc.yaml`, in which models are trained."""

    root: Path

    @classmethod
    def find(cls) -> "Project | None":
        """The project that holds the working folder, if any."""
        root = project_root()
        return cls(root) if root else None

    @classmethod
    def require(cls) -> "Project":
        if project := cls.find():
            return project
        raise PilewrightError(
            f"{Path.cwd()} is not in a Pilewright project; "
            "change to one, or make one with `pilewright init DIR`."
        )

    @property
    def home(self) -> Path:
        """The real project, when DVC runs an experiment in a temporary copy of it."""
        real = os.environ.get("DVC_ROOT") if "DVC_EXP_BASELINE_REV" in os.environ else None
        return Path(real) if real else self.root

    @property
    def mlruns(self) -> Path:
        return self.home / "mlruns"

    @property
    def state(self) -> Path:
        """Checkpoints and undelivered runs. DVC does not know it, so it never deletes it."""
        return self.home / ".pilewright"

    @property
    def params(self) -> Path:
        return self.root / "params.yaml"

    def data(self, task: str) -> Path:
        return self.root / "data" / task_folder(task)

    def outputs(self, task: str) -> Path:
        return self.root / "outputs" / task
