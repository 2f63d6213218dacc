"""A model behind MLflow's scoring protocol. All of a request is used, or it is refused.

MLflow's own server passes over keys that it does not know, shifts the columns of a CSV row that
has an extra field, and has no limits.
"""

import csv
import io
import json
from typing import Any

import mlflow
import pandas as pd
import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, PlainTextResponse
from mlflow.exceptions import MlflowException

from pilewright.studies.stored import StoredModel
from pilewright.tracking.pilewright_pyfunc import PyfuncModel

MOST_BYTES, MOST_CASES, MOST_COLUMNS, MOST_LEVELS = 10_000_000, 50_000, 100, 5
_FORMS = ("dataframe_records", "dataframe_split", "inputs", "instances")
_TOO_DEEP = f"The request nests more than {MOST_LEVELS} levels deep"


def serve_model(model: StoredModel, host: str, port: int) -> None:
    uvicorn.run(scoring_app(model), host=host, port=port, log_level="warning")


def scoring_app(model: StoredModel) -> FastAPI:
    app, served = FastAPI(openapi_url=None), PyfuncModel(model)
    for path, text in {"/ping": "\n", "/health": "\n", "/version": mlflow.__version__}.items():
        app.add_route(path, PlainTextResponse(text))  # type: ignore[arg-type]

    @app.exception_handler(HTTPException)
    def refuse(_: Request, error: HTTPException) -> JSONResponse:
        cause = error.detail.encode(errors="backslashreplace").decode()
        return JSONResponse({"error_code": "BAD_REQUEST", "message": cause}, error.status_code)

    @app.post("/invocations")
    async def invocations(request: Request) -> JSONResponse:
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if kind not in ("application/json", "text/csv"):
            raise HTTPException(415, "Give the Content-Type as application/json or text/csv.")
        if request.query_params:
            raise HTTPException(400, 'The address takes no query; put options under "params".')
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                raise HTTPException(413, f"A request may have {MOST_BYTES // 10**6} MB; split it.")
        return await run_in_threadpool(_answer, served, kind, bytes(body))

    return app


def _answer(model: PyfuncModel, kind: str, body: bytes) -> JSONResponse:
    try:
        text = body.decode("utf-8-sig")
        answers = model.predict(*(_from_csv(text) if kind == "text/csv" else _from_json(text)))
    except RecursionError:
        raise HTTPException(400, f"{_TOO_DEEP}.") from None
    except (ValueError, TypeError, OverflowError, csv.Error, MlflowException) as error:
        raise HTTPException(400, str(error)) from None
    names, rows = list(answers), answers.to_numpy(dtype=object, na_value=None).tolist()
    return JSONResponse({"predictions": [dict(zip(names, row, strict=True)) for row in rows]})


def _from_csv(text: str) -> tuple[pd.DataFrame, None]:
    header, *rows = [row for row in csv.reader(io.StringIO(text), strict=True) if row] or [[]]
    return _table(header, rows), None


def _from_json(text: str) -> tuple[pd.DataFrame, Any]:
    request = json.loads(text, object_pairs_hook=_once_each)
    _limit_nesting(request)
    keys = [key for key in request if key != "params"] if isinstance(request, dict) else []
    if len(keys) != 1 or keys[0] not in _FORMS:
        raise ValueError(
            f"Send an object with one of {', '.join(_FORMS)}, and with any options under "
            f'"params". This one has: {", ".join(keys[:10]) or "none"}.'
        )
    cases, params = request[keys[0]], request.get("params")
    if keys[0] == "dataframe_split":
        if not isinstance(cases, dict) or cases.keys() - {"index"} != {"columns", "data"}:
            raise ValueError("dataframe_split has `columns` and `data`, and perhaps `index`.")
        return _table(cases["columns"], cases["data"]), params
    if isinstance(cases, dict):
        columns = [each if isinstance(each, list) else [each] for each in cases.values()]
        if len(set(map(len, columns))) > 1:
            raise ValueError("The columns differ in length; give each a value for every case.")
        return _table(list(cases), list(map(list, zip(*columns, strict=True)))), params
    if not isinstance(cases, list) or not all(isinstance(case, dict) for case in cases):
        raise ValueError(f"{keys[0]} must list the cases, each as an object with named values.")
    header = list(dict.fromkeys(name for case in cases for name in case))
    _limit_size(header, cases)
    return _table(header, [list(map(case.get, header)) for case in cases]), params


def _table(header: list[str], rows: list[list[Any]]) -> pd.DataFrame:
    _limit_size(header, rows)
    for number, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(header):
            raise ValueError(f"Case {number} does not have one value for each of the columns.")
    return pd.DataFrame(rows, columns=list(_once_each([(name, None) for name in header])))


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{key!r} is given twice; keep the right one.")
        found[key] = value
    return found


def _limit_size(header: list[str], rows: list[Any]) -> None:
    if len(rows) > MOST_CASES or len(header) > MOST_COLUMNS:
        limits = f"{MOST_CASES:,} cases and {MOST_COLUMNS} columns"
        raise HTTPException(413, f"A request may have {limits}; split it.")


def _limit_nesting(request: Any) -> None:
    level = [request]
    for _ in range(MOST_LEVELS):
        parts = (
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        )
        level = [value for part in parts for value in part]
    if any(isinstance(each, dict | list) for each in level):
        raise RecursionError
