import sys
from io import StringIO

import mlflow.pyfunc
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.pyfunc import scoring_server

from pilewright.studies.stored import StoredModel
from pilewright.tracking.packaging import check_in_clean_process, package_model
from tests.commands import run

CASES = pd.DataFrame(
    {
        "helix_count": [1, 2, 1],
        "spacing_ratio": [0, 3, 0],
        "embedment_ratio": [6, 9, 40],
        "relative_density_pct": [90, 90, 90],
    }
)


@pytest.fixture(scope="module")
def model(anchor_run):
    return StoredModel.load(anchor_run.model())


@pytest.fixture(scope="module")
def packaged(model, tmp_path_factory):
    package_model(model, folder := tmp_path_factory.mktemp("model"))
    return folder


@pytest.fixture(scope="module")
def pyfunc(packaged):
    return mlflow.pyfunc.load_model(str(packaged))


def test_whole_numbers_get_the_interval_and_the_range_check(pyfunc, model):
    answer = pyfunc.predict(CASES)
    pd.testing.assert_frame_equal(answer, model.predict(CASES.astype(float)))
    assert answer["range_status"].tolist() == ["inside", "inside", "outside"]
    assert answer["uplift_capacity_kn_low"].notna().tolist() == [True, True, False]


def test_the_level_and_extrapolation_are_parameters(pyfunc, model):
    answer = pyfunc.predict(CASES, {"level": 0.5, "extrapolate": True})
    pd.testing.assert_frame_equal(answer, model.predict(CASES, level=0.5, extrapolate=True))


@pytest.mark.parametrize("submerged", [True, 1, "yes"])
def test_optional_columns_reach_the_model(pyfunc, submerged):
    dry = pyfunc.predict(CASES[:1].assign(helix_diameter_m=0.4, submerged="no"))
    wet = pyfunc.predict(CASES[:1].assign(helix_diameter_m=0.4, submerged=submerged))
    assert wet.loc[0, "uplift_capacity_kn"] < 0.8 * dry.loc[0, "uplift_capacity_kn"]


def test_a_plain_client_gets_the_right_answer_or_an_error(pyfunc, model, monkeypatch):
    right = model.predict(CASES.assign(helix_diameter_m=0.3, unit_weight_kn_m3=10))
    other_names = CASES.assign(**{"D (mm)": 300, "gamma (kN/m3)": 10})
    pd.testing.assert_frame_equal(pyfunc.predict(other_names), right)
    for more, cause in [
        ({"D": 0.3, "gamma": 10}, "has no unit"),
        ({"rake": 5}, "cannot use 'rake'"),
    ]:
        with pytest.raises(MlflowException, match=cause):
            pyfunc.predict(CASES.assign(**more))
    assert "Not used in the prediction: rake." in model.predict(CASES.assign(rake=5))["notes"][0]

    monkeypatch.setenv("_MLFLOW_IS_IN_SERVING_ENVIRONMENT", "true")
    too_long = scoring_server.parse_csv_input(StringIO("n,H/D,Dr\n2,1,6,90\n"))
    with pytest.raises(MlflowException, match="more fields than the header"):
        pyfunc.predict(too_long)


def test_a_bad_value_is_the_clients_error_and_is_named(pyfunc):
    with pytest.raises(MlflowException, match=r"relative_density_pct.*140") as raised:
        pyfunc.predict(CASES.assign(relative_density_pct=140))
    assert raised.value.get_http_status_code() == 400


WITHOUT_PILEWRIGHT = """
import sys
sys.path += [sys.argv[2]]  # With -S no .pth file is read, so an editable install is out of sight.
for name in ("sklearn", "numba", "hydra", "dvc", "python_calamine", "xlsxwriter"):
    sys.modules[name] = None
import mlflow.pyfunc
model = mlflow.pyfunc.load_model(sys.argv[1], suppress_warnings=True)
print(model.predict(model.input_example).iloc[0, 0], sys.modules["pilewright"].__file__)
"""


@pytest.mark.parametrize("trained", ["anchor_run", "pile_run"])
def test_a_client_without_pilewright_gets_the_same_numbers(trained, request, tmp_path):
    model = StoredModel.load(request.getfixturevalue(trained).model())
    package_model(model, tmp_path / "model")
    libraries = next(path for path in sys.path if path.endswith("site-packages"))
    done = run(sys.executable, "-S", "-c", WITHOUT_PILEWRIGHT, "model", libraries, cwd=tmp_path)
    number, source = done.stdout.split(maxsplit=1)
    assert float(number) == model.predict(model.predictor.example()).iloc[0, 0]
    assert "pilewright.zip" in source


def test_the_clean_process_check_fails_on_a_broken_model(model, tmp_path):
    package_model(model, tmp_path)
    (tmp_path / "data" / "stored" / "arrays.npz").unlink()
    check = check_in_clean_process(tmp_path, model)
    assert not check.passed
    assert "arrays.npz" in check.detail
