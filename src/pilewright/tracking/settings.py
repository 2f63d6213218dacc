"""The `tracking` section of `conf/`."""

from pydantic import field_validator

from pilewright.errors import PilewrightError
from pilewright.studies.settings import Settings


class TrackingSettings(Settings):
    """Where runs go: to the server at `uri`, or else to the project's `mlruns/`."""

    uri: str | None

    @field_validator("uri")
    @classmethod
    def _no_secret(cls, uri: str | None) -> str | None:
        if uri and ("@" in uri or "?" in uri):
            # Not a ValueError, whose report would repeat the value.
            raise PilewrightError(
                "tracking.uri may not hold a login, because settings reach git and every run; give "
                "the bare address, and set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
            )
        return uri
