"""The settings with which pile models are fitted."""

from pydantic import Field

from pilewright.learning.trainers import TrainerSettings
from pilewright.studies.settings import Settings


class MechanicsSettings(Settings):
    """The loss of the default model."""

    pull: float = Field(gt=0)
    """The prior weight: what the textbook values count for against the tests."""
    shape: float = Field(ge=0)
    """What a curve's shape counts for against its level."""


class NetworkSettings(Settings):
    """The size of the paper's network, and the ridge penalty toward the paper's own powers."""

    shaft_units: int = Field(ge=1)
    base_units: int = Field(ge=1)
    ridge: float = Field(ge=0)


class ModelSettings(Settings):
    """All that any pile model needs to be fitted."""

    trainer: TrainerSettings
    mechanics: MechanicsSettings
    network: NetworkSettings
