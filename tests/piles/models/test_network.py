import json
import math
import re

import numpy as np
import pandas as pd
import pytest

from pilewright.learning.trainers import TrainerSettings
from pilewright.learning.workspace import Workspace
from pilewright.piles.data.piles import LoadTests, Piles, Points
from pilewright.piles.models.network import FEATURES, NetworkProblem, PaperNetwork
from pilewright.piles.models.simulation import simulate_piles
from tests.piles.made_up import smoke

QUICK = TrainerSettings(particles=20, cycles=2, swarm_iterations=10, bp_steps=40)


def size(**changes):
    return smoke().task.network.model_copy(update=changes)


def fit(piles, trainer=QUICK, **changes):
    settings = smoke().task.model_copy(update={"trainer": trainer, "network": size(**changes)})
    tests = LoadTests.of(piles).for_fitting()
    return PaperNetwork.fit(tests, settings, np.random.default_rng(0), Workspace())


def parts_kn(network, piles):
    return network.response(Piles.of(piles))(piles["settlement_mm"].to_numpy())


@pytest.fixture(scope="module")
def piles():
    table = simulate_piles(np.random.default_rng(0))
    return table.assign(friction_length_m=table["length_m"] - 1)


@pytest.fixture(scope="module")
def network(piles):
    return fit(piles)


def test_a_known_formula_is_recovered(piles):
    shaft = piles.eval("9 * (n_shaft * perimeter_m * friction_length_m)**0.7 * settlement_mm**0.3")
    shaft *= np.exp(0.4 * (piles["installation"] == "driven"))
    base = piles.eval("20 * (n_base * base_area_m2)**0.9 * settlement_mm**0.8")
    exact = piles.assign(load_kn=shaft + base)
    network = fit(exact, TrainerSettings(), shaft_units=1, base_units=1, ridge=0)
    np.testing.assert_allclose(parts_kn(network, piles), [shaft, base], rtol=1e-5)


def test_the_swarms_loss_and_the_jacobian_agree_with_the_network(piles):
    piles = piles.iloc[5:]
    problem = NetworkProblem(LoadTests.of(piles), size(ridge=0))
    position = np.random.default_rng(0).uniform(problem.low, problem.high)
    squares = (
        np.log(
            PaperNetwork(*problem.weights(position)).load_kn(Points.of(piles)) / piles["load_kn"]
        )
        ** 2
    )
    expected = squares.groupby(piles["pile_id"]).mean().mean()
    assert problem.losses(position[None]) == pytest.approx(expected)

    problem = NetworkProblem(LoadTests.of(piles), size(ridge=0.1))
    residuals, jacobian = problem.linearise(position)
    assert problem.losses(position[None]) == pytest.approx(residuals @ residuals)
    differences = [
        (problem.linearise(position + step)[0] - problem.linearise(position - step)[0]) / 2e-6
        for step in 1e-6 * np.eye(len(position))
    ]
    np.testing.assert_allclose(jacobian.T, differences, atol=1e-7)


def test_the_exported_text_gives_the_networks_numbers(piles, network):
    cases = pd.concat([piles[::7], piles[:1].assign(n_base=0), piles[:1].assign(settlement_mm=0)])
    text = network.formula().text()
    loads = []
    for pile in cases.itertuples():
        names = {
            "s": pile.settlement_mm,
            "N_s": pile.n_shaft,
            "N_b": pile.n_base,
            "A_s": pile.perimeter_m * pile.friction_length_m,
            "A_b": pile.base_area_m2,
            "EA": pile.axial_rigidity_mn,
            "L": pile.length_m + pile.free_length_m,
            "f_silt": pile.silt_fraction,
            "f_clay": pile.clay_fraction,
            "f_P": pile.high_plasticity,
            "T_1": pile.installation == "driven",
            "T_2": pile.installation == "bored_wet",
            "M_1": pile.material == "h_steel",
            "M_2": pile.material == "steel_pipe",
        }
        assert all(f"# {name}: " in text for name in names)
        exec(text.replace("^", "**"), {"exp": math.exp}, names)
        loads.append([names["Q_s"], names["Q_b"], names["P"]])
    expected = [*parts_kn(network, cases), network.load_kn(Points.of(cases))]
    np.testing.assert_allclose(np.transpose(loads), expected, rtol=1e-7)


def test_the_latex_and_the_table_carry_the_same_weights(network):
    formula = network.formula()
    table, latex = formula.coefficients().set_index("Term"), formula.latex()
    powers = np.concatenate([network.shaft, network.base])[:, FEATURES.index("s")]
    assert table.loc["power of s"].tolist() == powers.tolist()
    assert table.loc["power of K"].isna().tolist() == [False] * 3 + [True] * 3
    assert [*map(float, re.findall(r"s\^\{(.*?)\}", latex))] == pytest.approx(powers, rel=1e-4)
    assert latex.count("{") == latex.count("}")


def test_an_input_that_never_varied_has_no_effect_and_no_term(piles):
    network = fit(piles.assign(high_plasticity=1.0).replace({"bored_wet": "bored_dry"}))
    dry = piles.assign(installation="bored_dry", high_plasticity=1.0)
    wet = piles.assign(installation="bored_wet", high_plasticity=0.0)
    assert np.array_equal(network.load_kn(Points.of(dry)), network.load_kn(Points.of(wet)))
    assert not {"rate of f_P", "rate of T_2"} & set(network.formula().coefficients()["Term"])


@pytest.mark.filterwarnings("error")
def test_zeros_never_give_nan(piles):
    piles = piles.copy()
    piles.loc[:7, ["n_shaft", "n_base"]] = 0
    piles.loc[8, "settlement_mm"] = piles.loc[16, "load_kn"] = 0
    network = fit(piles)
    assert ((network.load_kn(Points.of(piles)) > 0) == (piles["settlement_mm"] > 0)).all()


def test_curves_rise_and_survive_storage(piles, network):
    load_kn = network.load_kn(Points.of(piles))
    assert pd.Series(load_kn).groupby(piles["pile_id"]).is_monotonic_increasing.all()
    stored = PaperNetwork.from_dict(json.loads(json.dumps(network.to_dict())))
    assert np.array_equal(stored.load_kn(Points.of(piles)), load_kn)
