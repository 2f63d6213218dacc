"""The `pile` section of `conf/`."""

from typing import Literal

from pydantic import Field

from pilewright.learning.trainers import TrainerSettings
from pilewright.piles.models.fleming_units.fit import MechanicsSettings
from pilewright.studies.settings import Budget, Holdout, Settings


class NetworkSize(Settings):
    """The paper's network, apart from its trainer."""

    shaft_units: int = Field(ge=1)
    base_units: int = Field(ge=1)
    ridge: float = Field(ge=0)


class CalibrationSettings(Settings):
    """The fits, inside each fit, whose held-out errors give the interval. They use BP alone."""

    folds: int = Field(ge=2)
    bp_steps: int = Field(ge=1)


class TreeBaseline(Settings):
    """GBDT-PSO on piles: `search` in `conf/`, cut down for a table of hundreds of rows."""

    budget: Budget
    folds: int = Field(ge=2)
    most_trees: int = Field(ge=1)


class TaskSettings(Settings):
    model: Literal["mechanics", "paper"]
    trainer: TrainerSettings
    mechanics: MechanicsSettings
    network: NetworkSize
    calibration: CalibrationSettings
    trees: TreeBaseline
    holdout: Holdout
    protocol_seeds: int = Field(ge=1)
