"""How MLflow loads a Pilewright model. A copy of this file travels inside each one.

A process imports a loader once, by its name. So a loader that behaves differently needs a new name.
"""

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


_SERVING = "_MLFLOW_IS_IN_SERVING_ENVIRONMENT"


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
            table = _as_table(cases)
            if unused := self.stored.unused_columns(table):
                raise ValueError(
                    f"The model cannot use {', '.join(map(repr, unused[:10]))}, which may matter. "
                    "Give an input its documented name, put `level` and `extrapolate` in params, "
                    "and start any other column's name with 'note'."
                )
            answer = self.stored.predict(table, **asked.model_dump())
        except (PilewrightError, ValueError) as error:
            raise MlflowException.invalid_parameter_value(str(error)) from error
        if os.environ.get(_SERVING):  # NaN is not JSON
            return answer.astype(object).where(answer.notna(), None)
        return answer


def _as_table(cases: Any) -> pd.DataFrame:
    """A request as a table. MLflow hands on a table, a case or a list of cases."""
    if isinstance(cases, dict) and not any(map(pd.api.types.is_list_like, cases.values())):
        cases = [cases]
    table = pd.DataFrame(cases)
    if os.environ.get(_SERVING) and table.index.tolist() != list(range(len(table))):
        # MLflow's server takes the first fields of CSV rows that are too long for their index.
        raise ValueError("Send no index, and no row with more fields than the header has.")
    if "O" not in {dtype.char for dtype in table.dtypes if isinstance(dtype, np.dtype)}:
        return table
    return table.apply(lambda c: c.map(_as_cell) if c.dtype == object else c)


def _as_cell(value: Any) -> Any:
    """A value as a cell. A list or an object becomes text, which the model then refuses."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return str(value) if isinstance(value, list | dict) else value


def _load_pyfunc(folder: str) -> PyfuncModel:
    # Last on the path, so that the model's copy of the package is used only if none is installed.
    sys.path.append(str(Path(folder).parents[1] / "code" / "pilewright.zip"))
    from pilewright.studies.stored import StoredModel

    return PyfuncModel(StoredModel.load(Path(folder)))
