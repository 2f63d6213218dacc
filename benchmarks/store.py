"""`compare` and the UI's run list with 20,000 trial runs stored, beside a new store.

Also the rate at which trials become runs, and a cold prediction by a project's champion.
"""

import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

import requests

from pilewright.learning.trials import FINAL, read_trials
from pilewright.pipeline.project.init import init_project
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.project.stores import local_address
from pilewright.tracking import registry
from pilewright.tracking.names import registered_name, trials_experiment
from pilewright.tracking.store import open_store
from pilewright.tracking.trial_runs import log_trial_runs

TRAININGS, TRIALS = 25, 800
PILEWRIGHT = Path(sys.executable).with_name("pilewright")


def run(project: Project, *words: object) -> None:
    subprocess.run(list(map(str, words)), cwd=project.root, check=True, capture_output=True)


def medians(*jobs: Callable[[], object], repeats: int) -> list[float]:
    """The jobs take turns, so that a busy moment slows them alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def fill(project: Project) -> None:
    """Add trial runs by the code that a delivery uses. The main list keeps its two rows."""
    with open_store(local_address(project)) as store:
        folder = registry.download(store, registry.versions(store, "anchor")[0], "")
        trials = read_trials(folder.trials, FINAL).sample(TRIALS, replace=True, random_state=0)
        parents = store.experiment("earlier trainings")
        children = store.experiment(trials_experiment("anchor"))
        start = time.perf_counter()
        for _ in range(TRAININGS):
            log_trial_runs(store, children, store.client.create_run(parents), trials, print)
        rate = TRAININGS * TRIALS / (time.perf_counter() - start)
    print(f"Trial runs written to the embedded store: {rate:,.0f} a second")


@contextmanager
def ui(project: Project) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    words = [str(PILEWRIGHT), "ui", "--port", str(port)]
    with subprocess.Popen(words, cwd=project.root, stdout=DEVNULL, stderr=DEVNULL) as server:
        try:
            while server.poll() is None and not _listens(port):
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def run_list(url: str, experiment: str) -> Callable[[], None]:
    """The request with which the UI fills the first page of an experiment's runs."""
    api = f"{url}/ajax-api/2.0/mlflow"
    found = requests.get(f"{api}/experiments/get-by-name", {"experiment_name": experiment}).json()
    query = {
        "experiment_ids": [found["experiment"]["experiment_id"]],
        "max_results": 100,
        "order_by": ["attributes.start_time DESC"],
    }
    return lambda: requests.post(f"{api}/runs/search", json=query).raise_for_status()


def show(what: str, base: float, loaded: float) -> None:
    print(f"{what}: {loaded:.3f} s against {base:.3f} s, {loaded / base:.2f}×")


def main(scratch: Path) -> None:
    new, full = init_project(scratch / "new"), Project(scratch / "full")
    search = ["search.final.particles=10", "search.final.iterations=3"]  # over a page of trials
    run(new, PILEWRIGHT, "train", "anchor", "experiment=smoke", "seed=1,2", *search)
    run(new, PILEWRIGHT, "promote", "anchor", "--force", "--reason", "benchmark")
    shutil.copytree(new.root, full.root)
    fill(full)

    print(f"With {TRAININGS * TRIALS:,} trial runs stored, against a new store:")
    compare = [partial(run, each, PILEWRIGHT, "compare", 1, 2) for each in (new, full)]
    show("  pilewright compare", *medians(*compare, repeats=3))
    with ExitStack() as stack:
        urls = [stack.enter_context(ui(each)) for each in (new, full)]
        for name in (registered_name("anchor"), trials_experiment("anchor")):
            lists = [run_list(url, name) for url in urls]
            show(f"  the UI's run list of {name}", *medians(*lists, repeats=15))

    case = "helix_count,embedment_ratio,relative_density_pct\n1,6,90\n"
    (full.root / "case.csv").write_text(case)
    imports = partial(run, full, sys.executable, "-c", "import pandas, sklearn")
    predict = partial(run, full, PILEWRIGHT, "predict", "anchor", "case.csv")
    what = "A cold prediction by the champion, against importing pandas and scikit-learn"
    show(what, *medians(imports, predict, repeats=5))


if __name__ == "__main__":
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
