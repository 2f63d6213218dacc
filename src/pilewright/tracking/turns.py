"""Take turns at delivering one run, so that two people who publish it at once make one version.

A turn is a parameter of the task's ledger run, which the server lets be written only once. Its
holder keeps changing a tag, and loses the turn if that stops.
"""

import hashlib
import socket
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from filelock import FileLock
from mlflow.exceptions import MlflowException

from pilewright.studies.runs import RunFolder
from pilewright.tracking.ledger import writable_ledger
from pilewright.tracking.store import Store, set_value

_BEAT_SECONDS, _SILENCE_SECONDS, _OVER = 3, 60, "over"


@contextmanager
def delivery_turn(store: Store, folder: RunFolder, note: Callable[[str], None]) -> Iterator[None]:
    """Wait until nobody else is delivering this run, and keep others waiting meanwhile."""
    if isinstance(store.address, Path):
        with FileLock(store.address.with_suffix(".delivery.lock")):
            yield
        return

    ledger, over = writable_ledger(store, folder.record.task), Event()
    turn = _take_turn(store, ledger, folder, note)

    def tell(state: object) -> None:
        with suppress(MlflowException):
            set_value(store.client.set_tag, ledger, turn, state)

    def beat() -> None:
        while not over.wait(_BEAT_SECONDS):
            tell(time.time())

    (heart := Thread(target=beat, daemon=True)).start()
    try:
        yield
    finally:
        over.set()
        heart.join()
        tell(_OVER)


def _take_turn(store: Store, ledger: str, folder: RunFolder, note: Callable[[str], None]) -> str:
    # A turn taken from this very folder was cut short, since the outbox admits one at a time.
    place = f"{socket.gethostname()} {uuid.getnode()} {folder.path}"
    mine, prefix = hashlib.sha256(place.encode()).hexdigest()[:16], f"delivery.{folder.key[:16]}."
    heard: dict[tuple[str, str | None], float] = {}
    while True:
        data = store.client.get_run(ledger).data
        taken = sum(name.startswith(prefix) for name in data.params)
        last, following = f"{prefix}{taken}", f"{prefix}{taken + 1}"
        sign = data.tags.get(last)
        if taken and sign != _OVER and data.params[last] != mine:
            if not heard:
                note(f"Waiting for someone else's delivery of this run to {store.address}")
            if (
                time.monotonic() - heard.setdefault((last, sign), time.monotonic())
                < _SILENCE_SECONDS
            ):
                time.sleep(1)
                continue
        try:
            store.client.log_param(ledger, following, mine)
        except MlflowException:
            if following not in store.client.get_run(ledger).data.params:
                raise
        if store.client.get_run(ledger).data.params[following] == mine:
            return following
