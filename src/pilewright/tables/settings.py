"""The section of `conf/` for a project's own task."""

from typing import Literal

from pydantic import Field

from pilewright.learning.trainers import TrainerSettings
from pilewright.studies.settings import Settings
from pilewright.tables.layout import Layout


class GroupHoldout(Settings):
    folds: int = Field(ge=2)
    repeats: int | None = Field(ge=1)


class TreeLimits(Settings):
    most_trees: int = Field(ge=1)
    most_depth: int = Field(ge=1)
    effort: float = Field(gt=0)


class Network(Settings):
    units: int = Field(ge=1, le=10)
    prior_spread: float = Field(gt=0)
    trainer: TrainerSettings


class TableSettings(Settings):
    columns: Layout
    without: list[str]
    model: Literal["best", "power_law", "linear", "punn", "power_trees", "trees"]
    robust: bool
    zero_as_low: bool = True
    """See `Number`. Only the runs of format 2 are without it."""
    holdout: GroupHoldout
    trees: TreeLimits
    network: Network

    @property
    def layout(self) -> Layout:
        return self.columns.without(self.without)
