"""What the training piles cover: the range check, and what the tests cannot tell apart."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from pilewright.studies.ranges import OUTSIDE, Span, check_range

INSTALLATIONS = ("driven", "bored")
NO_WETNESS = "The tests cannot tell wet from dry boring, so the model gives it no effect."
NO_PLASTICITY = "The tests do not differ in plasticity, so the model gives it no effect."

# Each checked quantity's margin: a share of the tested value, and a slack in its own unit.
_MARGINS = {
    "diameter_m": (0.15, 0),
    "length_m": (0.15, 0),
    "length_to_diameter": (0.25, 0),
    "free_length_m": (0.15, 1),
    "n_shaft": (0.25, 2),
    "n_base": (0.25, 2),
    "perimeter_to_circle": (0, 0.4),
    "base_area_to_circle": (0, 0.3),
    "rigidity_to_circle_gpa": (0.4, 0),
    "settlement_pct_of_diameter": (0.25, 0),
}
_FRACTIONS = ["silt_fraction", "clay_fraction"]
_FRACTION_SLACK = 0.05


def installations(piles: pd.DataFrame) -> np.ndarray:
    """Each row's entry of `INSTALLATIONS`: every kind of boring counts as bored."""
    return np.where(piles["installation"] == "driven", *INSTALLATIONS)


def _quantities(piles: pd.DataFrame, settlement_mm: np.ndarray) -> pd.DataFrame:
    diameter_m = piles["diameter_m"].to_numpy()
    circle_m2 = np.pi * diameter_m**2 / 4
    derived = {
        "length_to_diameter": piles["length_m"].to_numpy() / diameter_m,
        "perimeter_to_circle": piles["perimeter_m"].to_numpy() / (np.pi * diameter_m),
        "base_area_to_circle": piles["base_area_m2"].to_numpy() / circle_m2,
        "rigidity_to_circle_gpa": piles["axial_rigidity_mn"].to_numpy() / circle_m2 / 1000,
        "settlement_pct_of_diameter": settlement_mm / diameter_m / 10,
    }
    return pd.DataFrame(
        {name: derived[name] if name in derived else piles[name].to_numpy() for name in _MARGINS}
    )


@dataclass(frozen=True)
class Tested:
    """The piles of one installation. `piles` counts them by material."""

    spans: list[Span]
    fractions: list[Span]
    piles: dict[str, int]
    from_cone: bool
    """Whether every blow count was converted from a cone test."""

    @classmethod
    def of(cls, tests: pd.DataFrame) -> "Tested":
        values = _quantities(tests, tests["settlement_mm"].to_numpy())
        values.loc[len(values), "settlement_pct_of_diameter"] = 0  # Every curve starts there.
        counts = tests.groupby("material")["pile_id"].nunique()
        return cls(
            [Span.of(name, values[name].dropna(), *margin) for name, margin in _MARGINS.items()],
            [Span.of(name, tests[name], slack=_FRACTION_SLACK) for name in _FRACTIONS],
            {str(material): int(count) for material, count in counts.items()},
            bool((tests["n_origin"] == "cone").all()),
        )

    def span(self, name: str) -> Span:
        return next(span for span in (*self.spans, *self.fractions) if span.name == name)


@dataclass(frozen=True)
class Coverage:
    """The tests by installation, and whether they differ in the way of boring and in plasticity."""

    tested: dict[str, Tested]
    wetness_varied: bool
    plasticity_varied: bool

    @classmethod
    def of(cls, tests: pd.DataFrame) -> "Coverage":
        return cls(
            {str(kind): Tested.of(rows) for kind, rows in tests.groupby(installations(tests))},
            {"bored_wet", "bored_dry"} <= set(tests["installation"]),
            tests["high_plasticity"].nunique() > 1,
        )

    def check(self, piles: pd.DataFrame, settlement_mm: np.ndarray) -> pd.DataFrame:
        """`range_status`, `range_note` and `supporting_tests`. Settlement may be blank."""
        values, kinds = _quantities(piles, settlement_mm), installations(piles)
        status, notes = np.full((2, len(piles)), "", dtype=object)
        support = np.zeros(len(piles), dtype=int)
        for kind, tested in self.tested.items():
            rows = kinds == kind
            status[rows], notes[rows] = check_range(values[rows], tested.spans).to_numpy().T
            support[rows] = piles["material"][rows].map(tested.piles).fillna(0)
        for row in np.flatnonzero(support == 0):
            status[row] = OUTSIDE
            notes[row] = (
                f"No {kinds[row]} pile of material {piles['material'].iloc[row]} was tested."
            )
        verdict = {"range_status": status, "range_note": notes, "supporting_tests": support}
        return pd.DataFrame(verdict, piles.index)

    def lacks_spt(self, piles: pd.DataFrame) -> np.ndarray:
        """Marks piles with a real SPT log whose installation was learned from cone tests alone."""
        converted = [kind for kind, tested in self.tested.items() if tested.from_cone]
        return np.isin(installations(piles), converted) & (piles["n_origin"] != "cone").to_numpy()

    def blind_spots(self, piles: pd.DataFrame) -> dict[str, np.ndarray]:
        """Sentences on what the tests cannot tell, each with the rows that it applies to."""
        unusual = np.zeros(len(piles), dtype=bool)
        for kind, tested in self.tested.items():
            status = check_range(piles, tested.fractions)["range_status"].to_numpy()
            unusual |= (installations(piles) == kind) & (status == OUTSIDE)
        wet_or_dry = piles["installation"].isin(["bored_wet", "bored_dry"]).to_numpy()
        plastic = piles["high_plasticity"].to_numpy() > 0
        return {
            NO_WETNESS: wet_or_dry & (not self.wetness_varied),
            NO_PLASTICITY: plastic & (not self.plasticity_varied),
            "No tested pile of this installation stood in soil with these fines.": unusual,
        }

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Coverage":
        tested = {
            kind: Tested(
                [Span(**span) for span in each["spans"]],
                [Span(**span) for span in each["fractions"]],
                each["piles"],
                each["from_cone"],
            )
            for kind, each in stored["tested"].items()
        }
        return cls(tested, stored["wetness_varied"], stored["plasticity_varied"])
