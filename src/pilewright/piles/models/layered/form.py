"""The layered model's form: from a pile's ground and the units' outputs to its springs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilewright.piles.data.layers import ZONE_DIAMETERS, Pieces, shaft_pieces, tip_pieces
from pilewright.piles.data.piles import Piles
from pilewright.piles.mechanics.springs import SpringPile

SHAFT, TIP, PILE = "shaft", "tip", "pile"
UNITS = {
    "sand_friction_kpa": (SHAFT, "limiting friction in sand, kPa"),
    "clay_friction_kpa": (SHAFT, "limiting friction in clay, kPa, if it is below su"),
    "sand_bearing_kpa": (TIP, "limiting base pressure in sand, kPa"),
    "clay_bearing_kpa": (TIP, "limiting base pressure in clay, kPa"),
    "shaft_half_mm": (PILE, "movement at which friction is half its limit, mm"),
    "base_half_mm": (PILE, "movement at which the base carries half its limit, mm"),
    "shaft_spread": (PILE, "softness of the shaft's springs, less 1"),
    "base_spread": (PILE, "softness of the base's spring, less 1"),
}
"""Each product unit: whether it is evaluated for pieces or for a whole pile, and what it gives."""

Quantities = dict[str, np.ndarray]


@dataclass(frozen=True)
class Constants:
    """All that the model assumes and does not learn. A stored model keeps its own."""

    segments: int = 10
    zone_above: float = ZONE_DIAMETERS[0]
    zone_below: float = ZONE_DIAMETERS[1]
    """The ground that bears the base, in diameters from the tip."""
    clay_fines: float = 0.8
    """The fines at which a soil is all clay. With fewer, it is part clay and part sand."""
    full_blows: float = 25
    further_blow: float = 1 / 3
    """What each blow past `full_blows` is worth, since gravel and refusals raise high counts."""
    most_blows: float = 40
    cone_kpa_per_blow: float = 450
    su_kpa_per_blow: float = 5
    """In the middle of Stroud's (1974) range."""
    su_kpa_per_converted_blow: float = 13.6
    """What Robertson's (2012) N60 implies, where only the count converted from a cone is known."""
    su_kpa_per_strength_blow: float = 6
    cone_factor: float = 14
    soil_kn_m3: float = 18
    least_cone_kpa: float = 100
    most_cone_kpa: float = 35_000
    least_su_kpa: float = 2
    most_su_kpa: float = 400


def clay_share(pieces: Pieces, c: Constants) -> np.ndarray:
    """The share of each piece that acts as clay. The rest acts as sand."""
    return np.minimum((pieces.silt_fraction + pieces.clay_fraction) / c.clay_fines, 1)


def soil_quantities(pieces: Pieces, piles: Piles, c: Constants) -> Quantities:
    """The strength of each piece as a sand and as a clay, from whichever test it has."""
    origin = np.where(pd.isna(piles.profile), piles.soil.n_origin, "")
    converted, from_strength = ((origin == name)[pieces.pile] for name in ("cone", "strength"))
    per_blow = np.select(
        [converted, from_strength],
        [c.su_kpa_per_converted_blow, c.su_kpa_per_strength_blow],
        c.su_kpa_per_blow,
    )
    n60, has_cone = np.nan_to_num(pieces.n60), ~np.isnan(pieces.qt_kpa)
    blows = np.minimum(n60, c.full_blows + c.further_blow * (n60 - c.full_blows)).clip(
        0, c.most_blows
    )
    su_kpa = np.where(np.isnan(pieces.su_kpa), per_blow * blows, pieces.su_kpa)
    su_kpa = np.where(
        has_cone, (pieces.qt_kpa - c.soil_kn_m3 * pieces.depth_m) / c.cone_factor, su_kpa
    )
    cone_kpa = np.where(has_cone, pieces.qt_kpa, c.cone_kpa_per_blow * blows)
    return {
        "cone_kpa": cone_kpa.clip(c.least_cone_kpa, c.most_cone_kpa),
        "su_kpa": su_kpa.clip(c.least_su_kpa, c.most_su_kpa),
        "clay_share": clay_share(pieces, c),
        "from_cone": (has_cone | converted).astype(float),
        "su_kpa_per_blow": per_blow,
    }


class PilesInGround:
    """Some piles in their ground, with the `quantities` that the units of each place take."""

    def __init__(self, piles: Piles, constants: Constants) -> None:
        self.piles, self.constants = piles, constants
        self.shaft, self.tip = shaft_pieces(piles, constants.segments), tip_pieces(piles)
        self.shaft_m2 = (
            self.shaft.bearing * self.shaft.thickness_m * piles.perimeter_m[self.shaft.pile]
        )
        self.tip_shares = self._tip_shares()

        x, bored = piles.numbers(), piles.kind == "bored"
        own = {name: x[name] for name in ("diameter_m", "bored")} | {
            "steel": x["h_steel"] + x["steel_pipe"],
            "solid_share": piles.base_area_m2 / piles.outline_m2,
            "driven_slenderness": np.where(bored, 30, piles.tip_m / piles.diameter_m) / 30,
        }
        self.quantities = {SHAFT: self._of(self.shaft, own), TIP: self._of(self.tip, own)}
        clay_base = self.tip.totals(self.tip_shares * self.quantities[TIP]["clay_share"])
        self.quantities[PILE] = own | {"clay_base": clay_base}
        place = self.shaft.pile * constants.segments + self.shaft.segment
        self._segment_starts = np.flatnonzero(np.diff(place, prepend=-1))

    def _of(self, pieces: Pieces, own: Quantities) -> Quantities:
        soil = soil_quantities(pieces, self.piles, self.constants)
        return {name: values[pieces.pile] for name, values in own.items()} | soil

    def _tip_shares(self) -> np.ndarray:
        """Each piece's share in the base, by a weight that falls from the tip to each end."""
        c, piles, tip = self.constants, self.piles, self.tip

        def reached(depth_m: np.ndarray) -> np.ndarray:
            x = (depth_m - piles.length_m[tip.pile]) / piles.diameter_m[tip.pile]
            x = x.clip(-c.zone_above, c.zone_below)
            return x - x**2 / np.where(x < 0, -2 * c.zone_above, 2 * c.zone_below)

        weights = reached(tip.base_m) - reached(tip.top_m)
        return weights / tip.totals(weights)[tip.pile]

    def friction_kpa(self, output: Callable[[str], np.ndarray]) -> np.ndarray:
        """The limiting friction of each piece of the shaft. `output` evaluates a unit by name."""
        x = self.quantities[SHAFT]
        clay_kpa = np.minimum(output("clay_friction_kpa"), x["su_kpa"])
        return x["clay_share"] * clay_kpa + (1 - x["clay_share"]) * output("sand_friction_kpa")

    def bearing_kpa(self, output: Callable[[str], np.ndarray]) -> np.ndarray:
        """The limiting base pressure that each piece around the tip would give alone."""
        clay = self.quantities[TIP]["clay_share"]
        return clay * output("clay_bearing_kpa") + (1 - clay) * output("sand_bearing_kpa")

    def springs(self, output: Callable[[str], np.ndarray], rows: np.ndarray) -> SpringPile:
        """The springs of the piles in `rows`. A harmonic mean lets weak ground lead the base."""
        piles, segments = self.piles, self.constants.segments
        pieces_kn = self.friction_kpa(output) * self.shaft_m2
        shaft_kn = np.add.reduceat(pieces_kn, self._segment_starts, axis=-1)
        shaft_kn = np.moveaxis(shaft_kn.reshape(*pieces_kn.shape[:-1], -1, segments), -1, 0)
        fields = (
            shaft_kn,
            piles.outline_m2 / self.tip.totals(self.tip_shares / self.bearing_kpa(output)),
            output("shaft_half_mm"),
            output("base_half_mm"),
            1 + output("shaft_spread"),
            1 + output("base_spread"),
            piles.length_m / segments / piles.axial_rigidity_mn,
            piles.free_length_m / piles.axial_rigidity_mn,
        )
        return SpringPile(*(np.take(values, rows, axis=-1) for values in fields))
