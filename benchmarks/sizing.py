"""Sizing beside one prediction, and a long schedule beside the first release.

    python benchmarks/sizing.py

Every time is of a whole new process. The release is taken from this repository's history.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from predict import ENVIRONMENT, LOG, best_seconds, first_release, pilewright

PILE = "--installation bored --diameter 0.6 --working-load 700 --factor-of-safety 2.5"
PILES = 100_000


def sizing(folder):
    jobs = {
        "predict": (pilewright(f"predict pile {PILE} --length 15", "--borehole", LOG), folder),
        "size": (pilewright(f"size pile {PILE}", "--borehole", LOG), folder),
    }
    one, sized = best_seconds(jobs, rounds=5).values()
    print(
        f"Sizing over 220 lengths: {sized:.2f} s, {sized / one:.2f} times one "
        "prediction (at most 2)"
    )


def seconds_and_gb(folder, **environment):
    command = pilewright("predict pile piles.csv --out out.csv", "--borehole", LOG)
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, env=ENVIRONMENT | environment, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The prediction failed.")
    (folder / "out.csv").unlink()
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def schedule(folder):
    rng = np.random.default_rng(0)
    piles = {"pile_id": range(PILES), "installation": rng.choice(["bored", "driven"], PILES)}
    ranges = {"diameter_m": (0.45, 0.9), "length_m": (8, 19), "working_load_kn": (300, 900)}
    piles |= {name: rng.uniform(*ends, PILES).round(3) for name, ends in ranges.items()}
    pd.DataFrame(piles).assign(material="concrete").to_csv(folder / "piles.csv", index=False)
    (now, gb), (then, then_gb) = (
        seconds_and_gb(folder),
        seconds_and_gb(folder, PYTHONPATH=first_release(folder)),
    )
    print(
        f"{PILES:,} piles in a log, with their curves, CSV to CSV: {now:.1f} s, "
        f"{now / then:.2f} of "
        f"the release's {then:.0f} s (at most 0.2); {gb:.2f} GB beside {then_gb:.1f} (under 1)"
    )


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        sizing(Path(name))
        schedule(Path(name))
