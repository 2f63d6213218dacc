"""A model behind MLflow's scoring server."""

from typing import Any

import mlflow.models
import uvicorn
from mlflow.pyfunc import scoring_server

from pilewright.studies.stored import StoredModel
from pilewright.tracking.pilewright_loader import PyfuncModel


class _WithoutSignature(PyfuncModel):
    """The model with no signature, with which MLflow would drop a misspelt column unseen."""

    metadata = mlflow.models.Model()


def serve_model(model: StoredModel, host: str, port: int) -> None:
    served: Any = _WithoutSignature(model)
    app = scoring_server.init(served)
    app.middleware("http")(_require_content_type)
    uvicorn.run(app, host=host, port=port, log_level="warning")


async def _require_content_type(request: Any, answer: Any) -> Any:
    """MLflow answers 500 to a request without one, and 415, with those it takes, to a wrong one."""
    if "content-type" not in request.headers:
        request.scope["headers"].append((b"content-type", b"none"))
    return await answer(request)
