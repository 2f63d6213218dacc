"""How far one load that is ten times off moves the default models. Run it in a project."""

from dataclasses import replace

import numpy as np

import pilewright
from pilewright.anchors.forms import CAPACITY, TARGETS
from pilewright.learning.workspace import Workspace
from pilewright.piles.data.piles import LoadTests
from pilewright.piles.fitted.estimators import without_swarm
from pilewright.piles.fitted.screening import gross_load_errors
from pilewright.piles.models.layered.model import Layered
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.training.preparation import prepare

MOST_TURNS = 100


def report(what, predict, groups):
    """`predict` fits with each load scaled by the given factors. `groups` share a slip."""
    sound = predict(np.ones(len(groups)))
    moves = [
        max(
            np.abs(predict(np.where(groups == group, off, 1)) / sound - 1).max()
            for off in (10, 0.1)
        )
        for group in np.random.default_rng(0).permutation(np.unique(groups))[:MOST_TURNS]
    ]
    over = f"{sum(move > 0.15 for move in moves)} of {len(moves)}"
    print(f"{what}: median {np.median(moves):.1%}, most {max(moves):.1%}, over 15% {over}")


def main():
    anchors, piles = (
        prepare(t, Project.require().data(t)).dataset.table for t in ("anchor", "pile")
    )
    # The swarm ends where Levenberg-Marquardt does, so the piles are fitted without it.
    tests, settings = LoadTests.of(piles), without_swarm(pilewright.build_model("pile").settings)

    def anchor(factors):
        y = anchors.assign(**{CAPACITY: anchors[CAPACITY] * factors})[list(TARGETS)]
        return pilewright.build_model("anchor").fit(anchors, y).predict(anchors)

    def pile(factors):
        slipped = replace(tests, load_kn=tests.load_kn * factors)
        kept = slipped[gross_load_errors(slipped) == 0]
        return Layered.fit(kept, settings, np.random.default_rng(0), Workspace()).load_kn(tests)

    report("One reading of a pile", pile, np.arange(len(tests)))
    report("Every reading of one pile", pile, tests.pile)
    report("One anchor", anchor, np.arange(len(anchors)))


if __name__ == "__main__":
    main()
