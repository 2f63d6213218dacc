"""The `gates` section of `conf/`: what a model must show to become champion."""

from typing import Literal

from pydantic import Field

from pilewright.studies.settings import Settings

ErrorMetric = Literal["log_error", "mean_error_pct", "mae"]


class GateSettings(Settings):
    metric: ErrorMetric
    tolerance: float = Field(ge=0)
    coverage_below: float = Field(ge=0, le=1)
    coverage_above: float = Field(ge=0, le=1)
    never_automatic: list[str]
