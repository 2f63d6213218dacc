"""What a pile may be designed on: its learned capacity, held to the published method's."""

import numpy as np
import pandas as pd

from pilewright.errors import Note
from pilewright.inputs.notes import row_notes
from pilewright.piles.data.piles import NO_SOIL, Piles, Points
from pilewright.piles.design.by_layer import shaft_layers
from pilewright.piles.fitted.predictor import PilePredictor
from pilewright.piles.models.failure import CRITERIA, failure_mm
from pilewright.piles.models.published import BY_LAYER, CLASSICAL, method_for, published_curves
from pilewright.studies.predictor import Answers

LEARNED, PUBLISHED, TESTS = "learned", "published", "site tests"
_FAR_ABOVE = 1.4
_ABOVE_CLASSICAL = Note(
    "above_classical",
    f"The capacity is over {_FAR_ABOVE} times the classical one: check its friction against the "
    "soil's strength.",
)


def with_design_values(
    table: pd.DataFrame, piles: Piles, predictor: PilePredictor, answers: Answers, all_methods: bool
) -> pd.DataFrame:
    """Add to a table of capacities the published ones, and those that design may rest on.

    That is the lesser of the two, unless tests on like piles support more: what they reached, or
    the lower end of what is extrapolated from them. Their factors already allow for that.
    """
    evidence = predictor.update.evidence(piles) if predictor.update else None
    like = evidence.trust == 1 if evidence else np.zeros(len(piles), dtype=bool)
    ultimate_kn = table["capacity_10pct_kn"].to_numpy()
    answered, found = ~np.isnan(ultimate_kn), dict[str, np.ndarray]()
    published = _published(piles, answered & (piles.soil.n_origin != NO_SOIL), all_methods)
    for name in CRITERIA:
        learned_kn, factor = (
            table[c].to_numpy() for c in (f"capacity_{name}_kn", f"resistance_factor_{name}")
        )
        beyond, supported_kn = (
            np.isnan(answers.numbers[f"resistance_factor_{name}"]),
            np.zeros(len(piles)),
        )
        if evidence:
            further = answers.numbers[f"capacity_{name}_settlement_mm"] > 1.001 * evidence.reach_mm
            beyond = np.where(like, further, beyond)
            least_kn = np.maximum(table[f"capacity_{name}_kn_low"], evidence.proved_kn)
            supported_kn = like * np.where(further, least_kn, learned_kn)
        own_kn = published[f"classical_{name}_kn"]
        design_kn = np.minimum(learned_kn, np.fmax(own_kn, supported_kn))
        tested = like & ((design_kn == learned_kn) | (design_kn == supported_kn))
        governs = np.select(
            [~answered, tested, design_kn < learned_kn], ["", TESTS, PUBLISHED], LEARNED
        )
        found |= {
            f"capacity_{name}_extrapolated": beyond,
            f"factored_{name}_kn": factor * np.where(like, learned_kn, design_kn),
            f"design_{name}_kn": design_kn,
            "governed_by" if name == "10pct" else f"governed_by_{name}": governs.astype(object),
        }
    base_kn = ultimate_kn * (1 - table["capacity_10pct_shaft_share"])
    far_above = (ultimate_kn > _FAR_ABOVE * published["classical_10pct_kn"]) & ~like
    notes = table["notes"].to_numpy() + row_notes(len(table), {_ABOVE_CLASSICAL: far_above})
    return table.assign(
        **found, capacity_10pct_base_kpa=base_kn / piles.outline_m2, **published, notes=notes
    )


def _published(piles: Piles, answered: np.ndarray, all_methods: bool) -> dict[str, np.ndarray]:
    """The capacities by the method for each pile's ground, and at 10% by the others."""
    own, some = method_for(piles), piles[answered]
    load_at, found = published_curves(some).load_kn, {}
    for name in CRITERIA:
        found[f"classical_{name}_kn"] = np.full(len(piles), np.nan)
        found[f"classical_{name}_kn"][answered] = load_at(failure_mm(name, some, load_at))
    found["classical_method"] = np.where(answered, own, "").astype(object)
    for key in BY_LAYER if all_methods else ():
        load_kn = found[f"classical_{key}_10pct_kn"] = np.where(
            own == key, found["classical_10pct_kn"], np.nan
        )
        if key != "cone" and (rows := answered & (own != key)).any():
            load_kn[rows] = CLASSICAL[key].load_kn(
                Points(piles[rows], 100 * piles.diameter_m[rows])
            )
    return found


def layers_of(predictor: PilePredictor, piles: Piles, capacity_kn: np.ndarray) -> pd.DataFrame:
    """`shaft_layers` that add up to the shafts' share of some capacities, and the load below."""
    at_mm = 100 * piles.diameter_m
    untested_kn = predictor.model.load_kn(Points(piles, at_mm))
    layers = shaft_layers(predictor.model, piles, capacity_kn / untested_kn)
    above_kn = layers["shaft_kn"].groupby(layers["pile"]).cumsum()
    return layers.assign(load_below_kn=capacity_kn[layers["pile"]] - above_kn)


def tension_kn(predictor: PilePredictor, piles: Piles, capacity_kn: np.ndarray) -> np.ndarray:
    """The shaft's capacity in tension, from learned and from published friction: (2, piles)."""
    found = np.full((2, len(piles)), np.nan)
    if (rows := ~np.isnan(capacity_kn) & (piles.soil.n_origin != NO_SOIL)).any():
        layers = layers_of(predictor, piles[rows], capacity_kn[rows])
        found[:, rows] = layers.groupby("pile")[["tension_kn", "classical_tension_kn"]].sum().T
    return found
