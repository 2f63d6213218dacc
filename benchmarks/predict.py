"""How soon `pilewright predict` answers, and how it scales: python benchmarks/predict.py

Every time is of a whole new process, and is the best of a few rounds.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

PROGRAM = Path(sys.executable).with_name("pilewright")
LOG = Path(__file__).parents[1] / "examples" / "site.ags"
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
ENVIRONMENT |= {"PATH": f"{PROGRAM.parent}:{ENVIRONMENT['PATH']}"}
ENVIRONMENT |= {"MLFLOW_DISABLE_TELEMETRY": "true"}
ANCHOR = "predict anchor --helix-count 1 --embedment-ratio 6 --relative-density 90"
PILE = "predict pile --installation bored --diameter 0.6 --length 15 --working-load 900"
RELEASE = "7519a60826b7c8ce1990f2659c41da2e831649a5"
ROWS = 10_000, 100_000
MOST_FOR_REFERENCE, MOST_FOR_CHAMPION, MOST_FOR_ROWS = 1.5, 4, 12


def run(command, folder):
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def pilewright(words, *more):
    return [PROGRAM, *words.split(), *more]


def first_release(folder):
    """Unpack release 0.1.0 from this repository's history, and give its place for PYTHONPATH."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=LOG.parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as source:
        source.extractall(folder / "release", filter="data")
    return str(folder / "release" / "src")


def best_seconds(jobs, rounds):
    """The jobs take turns, so that a busy spell slows them alike."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            run(*job)
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def project_with_champion(folder):
    run(pilewright("init project"), folder)
    project = folder / "project"
    run(pilewright("train anchor experiment=smoke"), project)
    run(pilewright("promote anchor 1 --force --reason benchmark"), project)
    if "Model: champion" not in run(pilewright(ANCHOR), project):
        sys.exit("The project's champion did not answer.")
    return project


def cold_start(folder):
    jobs = {
        "import": ([sys.executable, "-c", "import pandas, sklearn"], folder),
        "anchor, reference model": (pilewright(ANCHOR), folder),
        "pile in a log, reference model": (pilewright(PILE, "--borehole", LOG), folder),
        "anchor, champion": (pilewright(ANCHOR), project_with_champion(folder)),
    }
    seconds = best_seconds(jobs, rounds=5)
    print(f"Importing pandas and scikit-learn: {(baseline := seconds.pop('import')):.2f} s")
    for name, taken in seconds.items():
        most = MOST_FOR_CHAMPION if "champion" in name else MOST_FOR_REFERENCE
        print(f"  One {name}: {taken:.2f} s, {taken / baseline:.2f} times that (at most {most})")


def cases(task, count):
    """Rows that all differ, so that nothing can be reused."""
    draw = np.random.default_rng(0).uniform
    if task == "anchor":
        varied = {"embedment_ratio": (3, 11), "relative_density_pct": (86, 96)}
        fixed = {"helix_count": 1}
    else:
        varied = {"diameter_m": (0.5, 1), "length_m": (12, 25), "settlement_mm": (1, 30)}
        varied |= {"n_shaft": (10, 30), "n_base": (15, 45)}
        fixed = {"installation": "bored", "material": "concrete", "soil_class": "SM"}
    return pd.DataFrame(
        {name: draw(*ends, count).round(4) for name, ends in varied.items()} | fixed
    )


def scaling(task, folder):
    for count in ROWS:
        cases(task, count).to_csv(folder / f"{count}.csv", index=False)
    jobs = {n: (pilewright(f"predict {task} {n}.csv --out out.csv"), folder) for n in ROWS}
    few, many = best_seconds(jobs, rounds=2).values()
    print(
        f"{ROWS[1]:,} {task} rows, CSV to CSV: {many:.2f} s, {many / few:.1f} times the "
        f"{few:.2f} s of {ROWS[0]:,} (at most {MOST_FOR_ROWS})"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        cold_start(Path(name))
        for task in ("anchor", "pile"):
            scaling(task, Path(name))
