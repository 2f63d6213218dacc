import numpy as np
import pandas as pd
import pytest

from pilewright.learning.splits import random_split
from pilewright.learning.trainers import TRAINERS, TrainerSettings
from pilewright.learning.workspace import Workspace
from pilewright.piles.data.piles import LoadTests
from pilewright.piles.models.simulation import simulate_piles
from pilewright.piles.report.paper_protocol import paper_protocol
from pilewright.piles.report.trainer_race import order
from tests.piles.made_up import smoke

TRAINER = TrainerSettings(particles=10, cycles=1, swarm_iterations=10)
QUICK = smoke().task.model_copy(update={"trainer": TRAINER})


@pytest.fixture(scope="module")
def study():
    """One training curve and one test curve of the split by piles are twenty times too strong."""
    table = simulate_piles(np.random.default_rng(0))
    split = random_split(table["pile_id"], 0.3, np.random.default_rng(1))
    wrong = [table["pile_id"][rows[0]] for rows in split]
    table.loc[table["pile_id"].isin(wrong), "load_kn"] *= 20
    workspace = Workspace()
    sections = paper_protocol(LoadTests.of(table), QUICK, 1, workspace, seeds=3)
    return sections, wrong, workspace.trials.pending().to_pandas()


def test_only_training_curves_are_removed_and_they_are_listed(study):
    (section, _), (in_training, in_test), _ = study
    removed = [pile for split, pile, _ in section.tables[1].rows if split == "piles"]
    assert removed[0] == in_training
    assert in_test not in removed
    assert section.tables[0].rows[-1][1] == f"screened ({28 - len(removed)})"
    metrics = section.metrics
    assert metrics["protocol.piles.screened.training_id"] > 0.8
    assert metrics["protocol.piles.screened.test_id"] < 0.8


def test_every_trainer_runs_on_every_seed_within_one_budget(study):
    (_, section), _, trials = study
    table = pd.DataFrame(section.tables[0].rows, columns=section.tables[0].header)
    assert table["Trainer"].tolist() == list(TRAINERS.values())
    assert (table["Cost spent"].str.replace(",", "").astype(int) <= QUICK.trainer.budget).all()
    for method in TRAINERS:
        lowest = (
            trials[trials["search"] == f"paper_protocol/ridge/{method}"]
            .groupby("fold")["score"]
            .min()
        )
        assert len(lowest) == 3
        assert section.metrics[f"trainers.ridge.{method}.loss"] == lowest.median()
    assert section.metrics["trainers.no_ridge.bp.loss"] < section.metrics["trainers.ridge.bp.loss"]


def test_the_order_shows_ties_and_puts_what_never_converged_last():
    values = pd.Series({"bp": 1.005, "pso": np.inf, "bp_pso_1": 1.012, "bp_pso_2": 1.0})
    assert order(values, 0.01) == "BP-PSO (II) = BP, then BP-PSO (I), then PSO"
