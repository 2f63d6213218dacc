import os

import pytest

from pilewright.errors import PilewrightError
from pilewright.tracking.address import parse_address


def test_a_login_in_the_url_moves_to_the_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    assert parse_address("https://ana:p%40ss@lab.example:8443/") == "https://lab.example:8443"
    assert os.environ == {"MLFLOW_TRACKING_USERNAME": "ana", "MLFLOW_TRACKING_PASSWORD": "p@ss"}


@pytest.mark.parametrize(
    "uri",
    [
        "postgresql://a:secret@lab.example/db",
        "a:secret@lab.example",
        "http://a:secret@[::1",
        "http://a:secret/x@lab.example",
    ],
)
def test_an_unusable_address_is_refused_without_being_repeated(uri):
    with pytest.raises(PilewrightError) as raised:
        parse_address(uri)
    assert "secret" not in str(raised.value)
