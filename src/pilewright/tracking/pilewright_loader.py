"""How MLflow loads a Pilewright model. A copy of this file travels inside each one."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from pydantic import BaseModel

if TYPE_CHECKING:
    from pilewright.studies.stored import StoredModel


class Params(BaseModel, extra="forbid"):
    level: float = 0.9
    extrapolate: bool = False


class PyfuncModel:
    def __init__(self, stored: "StoredModel") -> None:
        self.stored = stored

    def predict(self, cases: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        from pilewright.errors import PilewrightError

        try:
            asked = Params.model_validate(params or {})
            answer = self.stored.predict(_as_table(cases), **asked.model_dump())
        except (PilewrightError, ValueError) as error:
            raise MlflowException.invalid_parameter_value(str(error)) from error
        if os.environ.get("_MLFLOW_IS_IN_SERVING_ENVIRONMENT"):  # NaN is not JSON
            return answer.astype(object).where(answer.notna(), None)
        return answer


def _as_table(cases: Any) -> pd.DataFrame:
    """A request as a table. MLflow hands on a table, a case or a list of cases."""
    if isinstance(cases, dict) and not any(map(pd.api.types.is_list_like, cases.values())):
        cases = [cases]
    return pd.DataFrame(cases).apply(lambda c: c.map(_as_cell) if c.dtype == object else c)


def _as_cell(value: Any) -> Any:
    """A value as a cell. A list or an object becomes text, which the model then refuses."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return str(value) if isinstance(value, list | dict) else value


def _load_pyfunc(folder: str) -> PyfuncModel:
    # Last on the path, so that the model's copy of the package is used only if none is installed.
    sys.path.append(str(Path(folder).parents[1] / "code" / "pilewright.zip"))
    from pilewright.studies.stored import StoredModel

    return PyfuncModel(StoredModel.load(Path(folder)))
