"""A project that a release made, with a champion of each task, works with today's package."""

import io
import json
import sys
import tarfile

import numpy as np
import pandas as pd
import pytest
import requests

from pilewright.piles.models.simulation import simulate_piles
from tests.commands import ROOT, choose_experiment, run
from tests.predictions import EXAMPLES
from tests.stores import free_port, listening

pytestmark = pytest.mark.release

RELEASES = {
    "0.1.0": "7519a60826b7c8ce1990f2659c41da2e831649a5",
    "0.2.0": "d379dc64017bc4c2aac190be5c41f39684690875",
}
TASKS = {
    "anchor": [EXAMPLES / "anchor_schedule.csv"],
    "pile": [EXAMPLES / "pile_schedule.csv", "--borehole", EXAMPLES / "site.ags"],
    "nails": [EXAMPLES / "nail_tests.csv"],
}
TESTS = {"anchor": 33, "pile": 40, "nails": 48}
NOT_THE_MODELS = "classical_|design_|factored_|resistance_factor"
"""Published methods for piles are no part of a stored model, and design values rest on them."""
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


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    """The release's project, with what the release answered in it, and the release's `env`."""
    folder = tmp_path_factory.mktemp("release")
    run("git", "archive", "--output", folder / "source.tar", RELEASES[request.param], cwd=ROOT)
    with tarfile.open(folder / "source.tar") as archive:
        archive.extractall(folder / "source", filter="data")
    old = {"PYTHONPATH": str(folder / "source" / "src")}
    imported = run(sys.executable, "-c", "import pilewright; print(pilewright.__file__)", env=old)
    assert imported.stdout.startswith(str(folder))

    project, tasks = folder / "project", ["anchor", "pile"]
    run("pilewright", "init", project, env=old)
    choose_experiment(project, "smoke")
    piles = simulate_piles(np.random.default_rng(3)).replace("simulated", "trial", regex=True)
    piles.to_csv(folder / "piles.csv", index=False)
    tables = folder / "piles.csv", EXAMPLES / "anchor_tests.csv"
    run("pilewright", "data", "add", *tables, cwd=project, env=old)
    # A test that is there twice, which 0.1.0 counted twice.
    bundled = (project / "data" / "anchors" / "hao2019_centrifuge.csv").read_text().splitlines()
    (project / "data" / "anchors" / "repeat.csv").write_text("\n".join(bundled[:2]))
    if request.param != "0.1.0":
        roles = "--target", "pullout", "--group", "site"
        run("pilewright", "task", "add", "nails", *TASKS["nails"], *roles, cwd=project, env=old)
        tasks.append("nails")
    run("dvc", "repro", cwd=project, env=old)
    for task in tasks:
        run("pilewright", "promote", task, "--force", "--reason", "Set-up", cwd=project, env=old)
    return project, {task: answers(project, task, old) for task in tasks}, old


def test_a_released_project_answers_reproduces_and_trains(released):
    project, then, _ = released
    for task in then:
        *tables, history = answers(project, task)
        if task == "pile":  # 0.1.0 left out the working load of P4, which it refuses.
            then[task][0]["working_load_kn"] = then[task][0]["working_load_kn"].fillna(1200)
        for now, before in zip(tables, then[task], strict=False):
            kept = before.filter(regex=f"^(?!{NOT_THE_MODELS})").columns
            pd.testing.assert_frame_equal(now[kept], before[kept], rtol=1e-8)
            for name in before.filter(regex="^factored_(10pct|davisson)_kn"):
                factor = before[name.replace("factored", "resistance_factor").removesuffix("_kn")]
                most_kn = factor * before[name.replace("factored", "capacity")]
                assert not (now[name] > 1.000001 * most_kn).any()
        assert history["versions"] == then[task][2]["versions"]
        for event, before in zip(history["events"], then[task][2]["events"], strict=True):
            assert before.items() <= event.items()
        done = run("pilewright", "reproduce", task, "champion", cwd=project)
        assert "The numbers match" in done.stdout

    done = run("dvc", "repro", cwd=project)
    for task in then:
        assert f"is {task} version 2" in done.stdout
        compared = json.loads(run("pilewright", "compare", task, "--json", cwd=project).stdout)
        difference = compared["runs"][1]["differences"][0]
        assert (difference["on"], difference["tests"]) == ("shared", TESTS[task])
        assert difference["error"] < 1.1 * difference["base_error"]


def test_a_job_that_the_release_saved_opens_whole(released):
    project, _, old = released
    if not (project.parent / "source" / "src" / "pilewright" / "web").is_dir():
        pytest.skip("this release had no page")
    stored = json.loads((ROOT / "tests" / "stored" / "format-2" / "example.job.json").read_bytes())

    def saved_again(job, env=None):
        with listening("app", port=(port := free_port()), cwd=project, env=env):
            url = f"http://127.0.0.1:{port}/page"
            opened = requests.post(f"{url}/open?name=a", json=job, timeout=30).json()
            return requests.post(f"{url}/save", json=opened, timeout=30).json()

    then = saved_again(stored, old)
    now = saved_again(then)
    assert then["values"].items() <= now["values"].items()
    assert now["files"] == then["files"]
