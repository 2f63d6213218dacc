from dataclasses import replace

import numpy as np
import pytest

from pilewright.piles.mechanics.load_transfer import LoadTransfer

AREA_M2 = np.pi * 0.3**2
VALUES = [0.3, 15, 0, 0.6 * np.pi, 3e7 * AREA_M2, 50, 3000 * AREA_M2, 20000, 20000, 0.3]
PILE = LoadTransfer(*np.array(VALUES)[:, None])
# A scalar march of 30 segments with bracketed roots of McVay et al.'s (1989) springs.
TIP_MM, LOAD_KN, SETTLEMENT_MM = [1, 5, 20], [450.50, 1298.5, 1723.1], [1.4080, 6.2467, 21.797]


def test_springs_by_hand():
    assert PILE.shaft_spring(np.array(0.5))[0] == pytest.approx(2.2040e-3, rel=1e-4)
    assert PILE.base_kn(np.array(40.893e-3)) == pytest.approx(1500 * AREA_M2, rel=1e-4)


def test_march_matches_an_independent_solution():
    load_kn, settlement_mm = PILE.head(np.array(TIP_MM))
    assert load_kn == pytest.approx(LOAD_KN, rel=1e-4)
    assert settlement_mm == pytest.approx(SETTLEMENT_MM, rel=1e-4)


def test_load_at_a_settlement_allows_for_the_free_length():
    piles = replace(LoadTransfer(*np.tile(VALUES, (3, 1)).T), free_length_m=np.arange(3.0))
    shortening_mm = 1000 * np.multiply(LOAD_KN, piles.free_length_m) / piles.rigidity_kn
    assert piles.load_kn(SETTLEMENT_MM + shortening_mm) == pytest.approx(LOAD_KN, rel=1e-3)


def test_small_movements_of_a_long_pile_match_the_elastic_solution():
    # Randolph and Wroth (1978), for a compressible pile on linear springs.
    pile = replace(PILE, length_m=np.array([60.0]))
    rigidity, base = 3e7 * AREA_M2, 4 * 0.3 * 20000 / 0.7
    mu = np.sqrt(2 * np.pi * 20000 / np.log(2.5 * 60 * 0.7 / 0.3) / rigidity)
    column, tanh = rigidity * mu, np.tanh(mu * 60)
    kn_per_m = column * (base + column * tanh) / (column + base * tanh)
    assert pile.load_kn(np.array([0.001])) == pytest.approx(kn_per_m * 1e-6, rel=2e-3)
