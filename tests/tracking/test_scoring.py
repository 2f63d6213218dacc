"""A served model uses all of a request, or refuses it."""

import json

import pandas as pd
import pytest
import requests

import pilewright
from tests.commands import CASES
from tests.stores import free_port, listening

CASE = {"helix_count": 1, "embedment_ratio": 6, "relative_density_pct": 90}
HEADER = ",".join(CASE)
MODEL = pilewright.load_model("anchor", "reference")


@pytest.fixture(scope="module")
def post(tmp_path_factory):
    def send(body, query=""):
        kind = "text/csv" if isinstance(body, str) else "application/json"
        data = json.dumps(body) if isinstance(body, dict | list) else body
        data = data.encode() if isinstance(data, str) else data
        return requests.post(url + query, data, headers={"Content-Type": kind})

    with listening("serve", "anchor", port=(port := free_port()), cwd=tmp_path_factory.mktemp("s")):
        send.url = url = f"http://127.0.0.1:{port}/invocations"
        yield send


def expected(level=0.9, **more):
    return [
        pytest.approx(MODEL.predict(pd.DataFrame([CASE | more]), level=level).iloc[0].to_dict())
    ]


@pytest.mark.parametrize(
    "body",
    [
        f"{HEADER}\n1,6,90\n",
        "\ufeffn,H/D,Dr,test_id,Notes\r\n1,6,90,A,x\r\n\r\n",
        {"dataframe_records": [CASE]},
        {"dataframe_split": pd.DataFrame([CASE], [7]).to_dict("split")},
        {"inputs": CASE},
        {"inputs": {name: [value] for name, value in CASE.items()}},
        {"instances": [CASE]},
    ],
)
def test_every_form_of_request_gets_the_models_answer(post, body):
    assert post(body).json()["predictions"] == expected()


def test_other_names_and_options_are_used(post):
    case = CASE | {"D (m)": 0.3, "gamma (kN/m3)": 10}
    answer = post({"inputs": case, "params": {"level": 0.5}}).json()["predictions"]
    assert answer == expected(0.5, helix_diameter_m=0.3, unit_weight_kn_m3=10)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ((CASES / "friction_angle.csv").read_text(), 400, "cannot use 'Friction angle'"),
        (f"{HEADER}\n1,1,6,90\n", 400, "one value for each"),
        (f"{HEADER},submerged\n1,6,90\n", 400, "one value for each"),
        (f"{HEADER},helix_count\n1,6,90,2\n", 400, "given twice"),
        (f"{HEADER},\n1,6,90,0.3\n", 400, "cannot use ''"),
        ("", 400, "no column helix_count"),
        ({"inputs": CASE, "level": 0.99}, 400, "This one has: inputs, level"),
        ({"inputs": CASE | {"level": 0.99}}, 400, "cannot use 'level'"),
        ({"inputs": CASE, "params": {"Level": 0.99}}, 400, "Level"),
        ({"inputs": CASE | {"D": 0.3, "gamma": 10}}, 400, "has no unit"),
        ({"inputs": CASE | {"helix_count": [1, 2]}}, 400, "differ in length"),
        ({"inputs": [CASE | {"helix_count": [1, 2]}]}, 400, "helix_count is '[1, 2]'"),
        ({"inputs": CASE | {"relative_density_pct": "dense"}}, 400, "is 'dense'"),
        ({"inputs": [[1, 6, 90]]}, 400, "named values"),
        ([CASE], 400, "Send an object"),
        (b'{"inputs": {"n": 1, "n": 2}}', 400, "given twice"),
        (b"\xff", 400, "utf-8"),
        ({"inputs": [{"n": [[[1]]]}]}, 400, "levels deep"),
        pytest.param(b"[" * 100_000, 400, "levels deep", id="deep"),
        pytest.param(HEADER + "\n1,6,90" * 50_001, 413, "50,000 cases", id="long"),
        pytest.param(b" " * 10_000_001, 413, "10 MB", id="large"),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_cause(post, body, status, cause):
    answer = post(body)
    assert (answer.status_code, cause in answer.json()["message"]) == (status, True), answer.text


def test_a_query_and_an_unstated_type_are_refused(post):
    assert post({"inputs": CASE}, "?level=0.99").status_code == 400
    assert requests.post(post.url, f"{HEADER}\n1,6,90").status_code == 415
