"""A stored model: versioned JSON and arrays, evaluated without scikit-learn, Numba or Hydra."""

import json
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

import numpy as np
import pandas as pd

from pilewright import __version__
from pilewright.errors import InputError, require_format
from pilewright.studies.kinds import task_folder
from pilewright.studies.ranges import Span

FORMAT = 1


@dataclass(frozen=True)
class Check:
    """One check or gate: whether it passed, and on what figures."""

    name: str
    passed: bool
    detail: str


class Predictor(Protocol):
    """A fitted model of one task. The task's `predictor.from_dict` undoes `to_dict`."""

    def answer(
        self, cases: pd.DataFrame, *, level: float = 0.9, extrapolate: bool = False
    ) -> pd.DataFrame:
        """Check the cases, and give one row for each under the same index.

        Columns: each target with its `_low` and `_high`, any other numbers of the task, then
        `range_status`, `range_note`, `supporting_tests` and `notes`.
        """

    def tested_range(self) -> dict[str, list[Span]]:
        """The spans of the range check, by the kind of case that they apply to."""

    def physical_checks(self) -> list[Check]:
        """Whether the model behaves as the mechanics demand, over its tested range."""

    def example(self) -> pd.DataFrame:
        """A few made-up cases inside the tested range, with the required columns."""

    def limits(self) -> list[str]:
        """Sentences on what the model cannot tell, for its card."""

    def to_dict(self) -> dict[str, Any]:
        """JSON values and NumPy arrays, nested at will."""


@dataclass(frozen=True)
class ModelCard:
    """Where a model came from. `scores` are held-out metrics, by target."""

    task: str
    method: str
    label: str
    data_hash: str
    data_summary: str
    credits: list[str]
    simulated: bool
    scores: dict[str, dict[str, float]]
    written_by: str = __version__


@dataclass(frozen=True)
class StoredModel:
    card: ModelCard
    predictor: Predictor
    origin: str = ""
    """Where it was loaded from, as results name it: "reference model", "champion, version 3"."""

    def predict(
        self, cases: pd.DataFrame, *, level: float = 0.9, extrapolate: bool = False
    ) -> pd.DataFrame:
        """Predictions with their interval and range check: see `Predictor.answer`."""
        answer = self.predictor.answer(cases, level=level, extrapolate=extrapolate)
        if self.card.simulated:
            warning = "SIMULATED: this model never saw a measured test. "
            answer["notes"] = (warning + answer["notes"]).str.strip()
        return answer

    def save(self, folder: Path) -> None:
        arrays: dict[str, Any] = {}

        def set_aside(array: np.ndarray) -> dict[str, str]:
            name = f"array_{len(arrays)}"
            arrays[name] = array
            return {"$array": name}

        stored = {"format": FORMAT, "card": asdict(self.card), "model": self.predictor.to_dict()}
        text = json.dumps(stored, indent=1, allow_nan=False, default=set_aside) + "\n"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.json").write_text(text, encoding="utf-8", newline="\n")
        np.savez_compressed(folder / "arrays.npz", **arrays)

    @classmethod
    def load(cls, folder: Path, origin: str = "") -> "StoredModel":
        if not (folder / "model.json").is_file():
            raise InputError(f"{folder} holds no model.json, so it is not a stored model.")
        with np.load(folder / "arrays.npz") as arrays:
            stored = json.loads(
                (folder / "model.json").read_bytes(),
                object_hook=lambda item: arrays[item["$array"]] if "$array" in item else item,
            )
        require_format(stored.get("format"), FORMAT, f"The model in {folder}")
        card = ModelCard(**stored["card"])
        predictor = task_module(card.task, "predictor").from_dict(stored["model"])
        return cls(card, predictor, origin or str(folder))


def task_module(task: str, module: str) -> ModuleType:
    """A module that every task's package has: `table`, `predictor`, `settings` or `task`."""
    module = {"task": "study"}.get(module, module)
    if task == "pile":
        module = {"table": "data.cases", "predictor": "fitted.predictor"}.get(module, module)
    return import_module(f"pilewright.{task_folder(task)}.{module}")


def reference_folder(task: str) -> Path:
    """Where the package keeps the model that it ships for a task."""
    return Path(__file__).parents[1] / task_folder(task) / "reference"
