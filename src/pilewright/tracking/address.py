"""Where a store is, and who is using it."""

import getpass
import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pilewright.errors import InputError

Address = Path | str
"""A SQLite file, with its artifacts beside it, or a server's URL, which never holds a login."""

_UNUSABLE = (
    "The tracking address must look like https://HOST:PORT, http://HOST:PORT or sqlite:///FILE. "
    "Give a login in MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, and reach PostgreSQL "
    "through `pilewright server`."
)


def parse_address(uri: str) -> Address:
    """The store that a URI names. A login in it moves to MLflow's variables, out of messages."""
    uri = uri.strip()
    if uri.startswith("sqlite:///"):
        return Path(unquote(uri.removeprefix("sqlite:///"))).resolve()
    try:
        parts = urlsplit(uri)
    except ValueError:
        raise InputError(_UNUSABLE) from None
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in "".join(parts[2:]):
        raise InputError(_UNUSABLE)
    if parts.username:
        os.environ["MLFLOW_TRACKING_USERNAME"] = unquote(parts.username)
        os.environ["MLFLOW_TRACKING_PASSWORD"] = unquote(parts.password or "")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def current_user() -> str:
    return os.environ.get("MLFLOW_TRACKING_USERNAME") or getpass.getuser()
