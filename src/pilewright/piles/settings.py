"""The `pile` section of `conf/`."""

from typing import Literal

from pydantic import Field

from pilewright.piles.models.catalogue import MODELS
from pilewright.piles.models.settings import ModelSettings
from pilewright.studies.settings import Budget, Holdout, Settings


class CalibrationSettings(Settings):
    """The inner fits whose held-out errors give the interval. They use no swarm."""

    folds: int = Field(ge=2)
    bp_steps: int = Field(ge=1)
    graded: bool = True


class TreeBaseline(Settings):
    """GBDT-PSO on piles: `search` in `conf/`, cut down for a table of hundreds of rows."""

    budget: Budget
    folds: int = Field(ge=2)
    most_trees: int = Field(ge=1)


class PileSettings(ModelSettings):
    """The model to register, how it is fitted, and how it is scored."""

    model: Literal[tuple(MODELS)]  # type: ignore[valid-type]
    robust: bool = True
    calibration: CalibrationSettings
    trees: TreeBaseline
    holdout: Holdout
    protocol_seeds: int = Field(ge=1)
