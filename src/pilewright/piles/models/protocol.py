"""What every learned pile model must do. `catalogue.MODELS` lists those that do."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

from pilewright.errors import Note
from pilewright.learning.formulas import CellFormula, Formula, LayerCells
from pilewright.piles.data.layers import Pieces, shaft_pieces
from pilewright.piles.data.piles import LoadTests, Piles, Points
from pilewright.piles.models.failure import load_at_points

if TYPE_CHECKING:
    from pilewright.learning.workspace import Workspace
    from pilewright.piles.models.settings import ModelSettings

Response = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""Piles' curves: from a settlement in mm for each, to the loads in kN on its shaft and its base."""


class PileModel(Protocol):
    """A fitted model of piles' load-settlement curves. Subclass it for the optional methods.

    A model answers with NumPy alone, so `fit` imports whatever else training needs.
    """

    name: ClassVar[str]
    """The name under which it is stored, and chosen by `pile.model`."""
    label: ClassVar[str]
    by_layer: ClassVar[bool] = False
    """Whether it reads each pile's `profile`, and not only the means of its `soil`."""
    limits: ClassVar[tuple[str, ...]] = ()
    """Sentences on what its form cannot tell."""

    @classmethod
    def fit(
        cls,
        tests: LoadTests,
        settings: "ModelSettings",
        rng: np.random.Generator,
        workspace: "Workspace",
    ) -> Self:
        """Fit the model to load tests, recording any swarm's trials in the workspace."""

    def response(self, piles: Piles) -> Response:
        """The curves of these piles. Each must start at zero and rise."""

    def to_dict(self) -> dict[str, Any]:
        """The model as JSON values and NumPy arrays."""

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self: ...

    def load_kn(self, points: Points) -> np.ndarray:
        respond = self.response(points.piles)
        return load_at_points(points, lambda settlement_mm: np.add(*respond(settlement_mm)))

    def friction(self, points: Points) -> tuple[Pieces, np.ndarray, np.ndarray]:
        """Pieces of each point's shaft, with the limiting load of each and what it carries there.

        Unless a model can tell more, the shaft's load is spread evenly, and has no known limit.
        """
        piles, shaft = points.piles, shaft_pieces(points.piles, 1)
        per_m = self.response(piles)(points.settlement_mm)[0] / piles.soil.friction_length_m
        carried_kn = per_m[shaft.pile] * shaft.bearing * shaft.thickness_m
        return shaft, np.full(len(shaft), np.nan), carried_kn

    def bearing(self, piles: Piles) -> tuple[Pieces, np.ndarray, np.ndarray] | None:
        """Optional: pieces around each tip, with the weight and the limiting pressure of each."""
        return None

    def workings(self, pile: Piles) -> list[Note]:
        """Optional: the formulas for one pile, as a checker would write them down."""
        return []

    def layer_cells(self, piles: Piles) -> LayerCells | None:
        """Optional: the limits of these piles, layer by layer, as live cells for the workbook."""
        return None

    def notes(self, piles: Piles) -> dict[Note, np.ndarray]:
        """Optional: notes on its answers, each with a mask of the piles that it is about."""
        return {}

    def formula(self) -> Formula | None:
        """Optional: the fitted formula, for the report."""
        return None

    def cells(self) -> CellFormula | None:
        """Optional: the formula as live cells for the workbook, from `Piles.numbers`."""
        return None
