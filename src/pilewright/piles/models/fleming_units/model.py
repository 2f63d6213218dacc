"""A pile model of soil means: four product units that give the constants of Fleming's curve."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from pilewright.errors import Note
from pilewright.learning.formulas import CellFormula, Formula, ProductUnit
from pilewright.piles.data.piles import LoadTests, Piles
from pilewright.piles.mechanics.fleming import Fleming
from pilewright.piles.models.fleming_units.formula import BLOW_CAP, in_cells, in_symbols, quantities
from pilewright.piles.models.protocol import PileModel, Response


@dataclass(frozen=True)
class FlemingUnits(PileModel):
    """Fleming's curve, with each of its constants from one product unit over `quantities`."""

    units: dict[str, ProductUnit]

    name = "mechanics"
    label = "Product units in Fleming's curve"

    @classmethod
    def fit(cls, tests: LoadTests, settings: Any, rng: np.random.Generator, workspace: Any) -> Self:
        from pilewright.piles.models.fleming_units.fit import fit_units

        return cls(fit_units(tests, settings, rng, workspace))

    def fleming(self, piles: Piles) -> Fleming:
        x = quantities(piles)
        constants = {name: unit.output(x) for name, unit in self.units.items()}
        return Fleming(**constants, **{k: x[k] for k in ("free_mm_per_kn", "embedded_mm_per_kn")})

    def response(self, piles: Piles) -> Response:
        return self.fleming(piles).parts_kn

    def notes(self, piles: Piles) -> dict[Note, np.ndarray]:
        capped = Note("blow_count_capped", f"A blow count above {BLOW_CAP} counts as {BLOW_CAP}.")
        return {capped: np.maximum(piles.soil.n_shaft, piles.soil.n_base) > BLOW_CAP}

    def formula(self) -> Formula:
        return in_symbols(self.units)

    def cells(self) -> CellFormula:
        return in_cells(self.units)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)["units"]

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls({name: ProductUnit(**unit) for name, unit in stored.items()})
