"""A project that a release made, with champions of both tasks, works with today's package."""

import io
import json
import sys
import tarfile

import numpy as np
import pandas as pd
import pytest

from pilewright.piles.models.simulation import simulate_piles
from tests.commands import ROOT, choose_experiment, run
from tests.predictions import EXAMPLES

pytestmark = pytest.mark.release

RELEASES = ["7519a60826b7c8ce1990f2659c41da2e831649a5"]
TASKS = {
    "anchor": [EXAMPLES / "anchor_schedule.csv"],
    "pile": [EXAMPLES / "pile_schedule.csv", "--borehole", EXAMPLES / "site.ags"],
}
CLIENT = """
import sys, mlflow
mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
model = mlflow.pyfunc.load_model(f"models:/pilewright-{sys.argv[1]}@champion")
print(model.predict(model.input_example).to_csv())
"""


def numbers(csv):
    return pd.read_csv(io.StringIO(csv)).select_dtypes("number").astype(float)


def answers(project, task, env=None):
    """The numbers that `predict` and a plain MLflow client give, and the `history`."""
    out = project.parent / "answers.csv"
    options = "--extrapolate", "--out", out
    shown = run("pilewright", "predict", task, *TASKS[task], *options, cwd=project, env=env)
    assert "champion, version 1" in shown.stdout
    client = run(sys.executable, "-c", CLIENT, task, cwd=project, env=env)
    history = run("pilewright", "history", task, "--json", cwd=project, env=env)
    return numbers(out.read_text()), numbers(client.stdout), json.loads(history.stdout)


@pytest.fixture(scope="module", params=RELEASES, ids=lambda commit: commit[:7])
def released(request, tmp_path_factory):
    """The release's project, with what the release answered in it."""
    folder = tmp_path_factory.mktemp("release")
    run("git", "archive", "--output", folder / "source.tar", request.param, cwd=ROOT)
    with tarfile.open(folder / "source.tar") as archive:
        archive.extractall(folder / "source", filter="data")
    old = {"PYTHONPATH": str(folder / "source" / "src")}
    imported = run(sys.executable, "-c", "import pilewright; print(pilewright.__file__)", env=old)
    assert imported.stdout.startswith(str(folder))

    project = folder / "project"
    run("pilewright", "init", project, env=old)
    choose_experiment(project, "smoke")
    piles = simulate_piles(np.random.default_rng(3)).replace("simulated", "trial", regex=True)
    piles.to_csv(folder / "piles.csv", index=False)
    tables = folder / "piles.csv", EXAMPLES / "anchor_tests.csv"
    run("pilewright", "data", "add", *tables, cwd=project, env=old)
    run("dvc", "repro", cwd=project, env=old)
    for task in TASKS:
        run("pilewright", "promote", task, "--force", "--reason", "Set-up", cwd=project, env=old)
    return project, {task: answers(project, task, old) for task in TASKS}


def test_a_released_project_answers_reproduces_and_trains(released):
    project, then = released
    for task in TASKS:
        *tables, history = answers(project, task)
        if task == "pile":  # The release left out the working load of P4, which it refuses.
            then[task][0]["working_load_kn"] = then[task][0]["working_load_kn"].fillna(1200)
        for now, before in zip(tables, then[task], strict=False):
            # Published methods for piles are no part of a stored model, and now go by layer.
            # Factored loads rest on them.
            kept = before.filter(regex="^(?!classical_(10pct|load)|factored_)").columns
            pd.testing.assert_frame_equal(now[kept], before[kept], rtol=1e-8)
        assert history == then[task][2]
        done = run("pilewright", "reproduce", task, "champion", cwd=project)
        assert "The numbers match" in done.stdout

    done = run("dvc", "repro", cwd=project)
    for task, tests in (("anchor", 33), ("pile", 40)):
        assert f"is {task} version 2" in done.stdout
        compared = json.loads(run("pilewright", "compare", task, "--json", cwd=project).stdout)
        difference = compared["runs"][1]["differences"][0]
        assert (difference["on"], difference["tests"]) == ("shared", tests)
        assert difference["error"] < 1.1 * difference["base_error"]
