"""The layered pile model, as it answers and as it is stored."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from pilewright.errors import Note
from pilewright.learning.formulas import Formula, LayerCells, ProductUnit
from pilewright.piles.data.layers import Pieces, for_each_pile
from pilewright.piles.data.piles import LoadTests, Piles, Points
from pilewright.piles.mechanics.springs import SpringPile
from pilewright.piles.models.layered.form import UNITS, Constants, PilesInGround
from pilewright.piles.models.layered.formula import in_cells, in_symbols, in_words
from pilewright.piles.models.protocol import PileModel, Response


@dataclass(frozen=True)
class Layered(PileModel):
    """Load transfer down a compressible pile, with each layer's limits from product units."""

    units: dict[str, ProductUnit]
    constants: Constants

    name = "layered"
    label = "Product units by layer"
    by_layer = True
    limits = (
        "It gives no effect to plasticity, to the manner of boring or to effective stress.",
        "With no log, the shaft is one layer, and the base is in soil of the same class.",
    )

    @classmethod
    def fit(cls, tests: LoadTests, settings: Any, rng: np.random.Generator, workspace: Any) -> Self:
        from pilewright.piles.models.layered.fit import fit_units

        return cls(fit_units(tests, settings.layered, Constants(), rng, workspace), Constants())

    def response(self, piles: Piles) -> Response:
        springs, base_mm = self._springs(piles), np.zeros(len(piles))

        def respond(settlement_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            nonlocal base_mm  # Searches ask for one settlement close after another.
            base_mm, state = springs.settle(settlement_mm, np.nan_to_num(base_mm))
            return state.load_kn - state.base_kn, state.base_kn

        return respond

    def friction(self, points: Points) -> tuple[Pieces, np.ndarray, np.ndarray]:
        ground = PilesInGround(points.piles, self.constants)
        shaft, output, shares = ground.shaft, self._output(ground), list[np.ndarray]()
        springs = ground.springs(output, np.arange(len(points)))
        springs.march(springs.settle(points.settlement_mm)[0], shares)
        limit_kn = ground.friction_kpa(output) * ground.shaft_m2
        return shaft, limit_kn, limit_kn * np.array(shares[::-1])[shaft.segment, shaft.pile]

    def bearing(self, piles: Piles) -> tuple[Pieces, np.ndarray, np.ndarray]:
        ground = PilesInGround(piles, self.constants)
        return ground.tip, ground.tip_shares, ground.bearing_kpa(self._output(ground))

    def workings(self, pile: Piles) -> list[Note]:
        return in_words(self.units, PilesInGround(pile, self.constants))

    def notes(self, piles: Piles) -> dict[Note, np.ndarray]:
        c, counted = self.constants, piles.soil.n_origin == "spt"
        text = (
            f"Each blow past {c.full_blows:g} counts as {c.further_blow:.2g} of one, up to "
            f"{c.most_blows:g} in all."
        )
        high = np.maximum(piles.soil.n_shaft, piles.soil.n_base) > c.full_blows
        return {Note("blow_count_capped", text): counted & high}

    def formula(self) -> Formula:
        return in_symbols(self.units, self.constants)

    def layer_cells(self, piles: Piles) -> LayerCells:
        springs = self._springs(piles)
        limit_kn = springs.shaft_limits_kn.sum(axis=0) + springs.base_limit_kn
        return in_cells(self.units, PilesInGround(piles, self.constants), limit_kn)

    def _springs(self, piles: Piles) -> SpringPile:
        def of(some: Piles) -> list[np.ndarray]:
            ground = PilesInGround(some, self.constants)
            return list(vars(ground.springs(self._output(ground), np.arange(len(some)))).values())

        return SpringPile(*for_each_pile(piles, of))

    def _output(self, ground: PilesInGround) -> Callable[[str], np.ndarray]:
        return lambda name: self.units[name].output(ground.quantities[UNITS[name][0]])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        units = {name: ProductUnit(**unit) for name, unit in stored["units"].items()}
        return cls(units, Constants(**stored["constants"]))
