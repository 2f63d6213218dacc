"""A fitted pile model: its curve, with intervals, capacities and the range check."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pilewright.errors import InputError
from pilewright.piles.data.cases import complete_inputs
from pilewright.piles.fitted.behaviour import physical_checks, typical_pile
from pilewright.piles.fitted.calibration import LEAST_SITES, Calibration, normal_half_width
from pilewright.piles.fitted.capacity import (
    CRITERIA,
    Curve,
    LoadAt,
    Response,
    failure_mm,
    first_reached,
    response,
    total,
)
from pilewright.piles.fitted.resistance import LEAST_PILES
from pilewright.piles.fitted.tested_range import NO_PLASTICITY, NO_WETNESS, Coverage, installations
from pilewright.piles.fitted.update import Update
from pilewright.piles.models.fleming_units.model import MOST_BLOWS, MechanicsCurve
from pilewright.piles.models.network.model import PileNetwork
from pilewright.studies.ranges import Span, guard
from pilewright.studies.stored import Check

CONE_SCATTER = 0.3
"""The log standard deviation allowed for a blow count converted from a cone: a convention."""

_CURVES: dict[str, type[Curve]] = {"mechanics": MechanicsCurve, "paper": PileNetwork}
_LEAST_MM = 1e-6  # Shares and intervals at zero settlement are their limits from above.
_WIDENED = (
    "The tests of this installation had cone soundings and no SPT, so the interval and any "
    "resistance factor allow for the conversion's scatter."
)
_FEW_SITES = f"Fewer than {LEAST_SITES} sites were tested, so the interval is only a rough guide."


@dataclass(frozen=True)
class Forecast:
    """The curves of some piles, and how far their intervals reach below and above in log load."""

    parts_kn: Response
    widths: Callable[[np.ndarray], np.ndarray]

    def curves(self) -> dict[str, LoadAt]:
        """By the ending that each gives to a column's name."""
        load = total(self.parts_kn)
        return {
            "": load,
            "_low": lambda s: load(s) / np.exp(self.widths(s)[0]),
            "_high": lambda s: load(s) * np.exp(self.widths(s)[1]),
        }

    def shaft_share(self, settlement_mm: np.ndarray) -> np.ndarray:
        shaft, base = self.parts_kn(np.maximum(settlement_mm, _LEAST_MM))
        return shaft / (shaft + base)


@dataclass(frozen=True)
class PilePredictor:
    """Every answer ends in `range_status`, `range_note`, `supporting_tests` and `notes`."""

    curve: Curve
    calibration: Calibration
    coverage: Coverage
    update: Update | None = None

    def answer(
        self, cases: pd.DataFrame, *, level: float = 0.9, extrapolate: bool = False
    ) -> pd.DataFrame:
        """The load at each row's `settlement_mm`, and the shares of shaft and base."""
        piles = complete_inputs(cases, settlement=True)
        settlement_mm, forecast = piles["settlement_mm"].to_numpy(), self.forecast(piles, level)
        numbers = {f"load_kn{end}": load(settlement_mm) for end, load in forecast.curves().items()}
        share = forecast.shaft_share(settlement_mm)
        numbers |= {"shaft_share": share, "base_share": 1 - share}
        return self._guarded(numbers, piles, extrapolate, settlement_mm)

    def capacities(
        self, cases: pd.DataFrame, *, level: float = 0.9, extrapolate: bool = False
    ) -> pd.DataFrame:
        """Ultimate capacity by each of `CRITERIA`, with its resistance factor if it has one."""
        piles = complete_inputs(cases)
        forecast, kinds = self.forecast(piles, level), installations(piles)
        scatter = CONE_SCATTER * self.coverage.lacks_spt(piles)
        updated = self.update.of(piles).informed if self.update else False
        numbers: dict[str, np.ndarray] = {}
        marks = {}
        for criterion in CRITERIA:
            name = f"capacity_{criterion}"
            at = {
                end: failure_mm(criterion, piles, load) for end, load in forecast.curves().items()
            }
            numbers |= {f"{name}_kn{end}": load(at[end]) for end, load in forecast.curves().items()}
            factor = np.full(len(piles), np.nan)
            for kind, bias in self.calibration.capacities[criterion].items():
                factor = np.where(kinds == kind, bias.factor(scatter, updated), factor)
            numbers |= {
                f"{name}_settlement_mm": at[""],
                f"{name}_shaft_share": forecast.shaft_share(at[""]),
                f"resistance_factor_{criterion}": factor,
                f"factored_{criterion}_kn": factor * numbers[f"{name}_kn"],
            }
            marks[f"{name}_extrapolated"] = np.isnan(factor)
        return self._guarded(numbers, piles, extrapolate).assign(**marks)

    def settlement(
        self,
        cases: pd.DataFrame,
        load_kn: ArrayLike,
        *,
        level: float = 0.9,
        extrapolate: bool = False,
    ) -> pd.DataFrame:
        """The settlement under a load: infinite on a curve that never carries it."""
        piles = complete_inputs(cases)
        wanted = np.broadcast_to(np.asarray(load_kn, dtype=float), len(piles))
        if (wanted < 0).any():
            raise InputError(f"A load is {wanted.min():g} kN; give compression as positive.")

        def under(load: LoadAt) -> np.ndarray:
            found = first_reached(lambda s: load(s) >= wanted, len(piles))
            return np.where(wanted > 0, found, wanted)

        curves = self.forecast(piles, level).curves()
        opposite = {"": "", "_low": "_high", "_high": "_low"}
        numbers = {f"settlement_mm{end}": under(curves[other]) for end, other in opposite.items()}
        middle = numbers["settlement_mm"]
        return self._guarded(
            numbers, piles, extrapolate, np.where(np.isinf(middle), np.nan, middle)
        )

    def with_load_tests(self, tests: pd.DataFrame) -> "PilePredictor":
        """The model for one site, updated from the loading points of its tests.

        It is not stored: `to_dict` gives the model as it was fitted.
        """
        points = complete_inputs(tests, settlement=True).query("load_kn > 0 and settlement_mm > 0")
        if points.empty:
            raise InputError("The load test has no reading with both a load and a settlement.")
        return replace(self, update=Update.learn(self.curve, points))

    def forecast(self, piles: pd.DataFrame, level: float) -> Forecast:
        """The curves of the rows of a checked pile table, with no range check."""
        respond, width = response(self.curve, piles), self.calibration.widths(piles, level)
        conversion = CONE_SCATTER * normal_half_width(level) * self.coverage.lacks_spt(piles)
        width = np.hypot(width, conversion)
        if not self.update:
            return Forecast(respond, lambda _: width)
        shifts, own_width = self.update.of(piles), self.calibration.updated_widths(level)

        def narrowed(settlement_mm: np.ndarray) -> np.ndarray:
            after, before = shifts.scatter(respond, np.maximum(settlement_mm, _LEAST_MM))
            own = np.minimum(own_width * after, width)
            return np.where(shifts.tested, own, width * after / before)

        return Forecast(shifts.apply(respond), narrowed)

    def _guarded(
        self,
        numbers: dict[str, np.ndarray],
        piles: pd.DataFrame,
        extrapolate: bool,
        settlement_mm: ArrayLike = np.nan,
    ) -> pd.DataFrame:
        verdict = self.coverage.check(piles, np.broadcast_to(settlement_mm, len(piles)))
        notes = np.full(len(piles), "", dtype=object)
        for sentence, rows in self._remarks(piles).items():
            notes[rows] += f"{sentence} "
        verdict["notes"] = pd.array([note.strip() for note in notes], dtype="str")
        return guard(numbers, verdict, extrapolate=extrapolate)

    def _remarks(self, piles: pd.DataFrame) -> dict[str, np.ndarray]:
        remarks = self.coverage.blind_spots(piles) | {
            _WIDENED: self.coverage.lacks_spt(piles),
            _FEW_SITES: np.full(len(piles), self.calibration.sites < LEAST_SITES),
        }
        if isinstance(self.curve, MechanicsCurve):
            blows = np.maximum(piles["n_shaft"].to_numpy(), piles["n_base"].to_numpy())
            remarks[f"A blow count above {MOST_BLOWS} counts as {MOST_BLOWS}."] = blows > MOST_BLOWS
        if self.update:
            shifts = self.update.of(piles)
            remarks |= {
                "Updated from this pile's own load test.": shifts.tested,
                "Updated from load tests on other piles of the site.": (
                    shifts.informed & ~shifts.tested
                ),
                "Not updated: no load test is of this installation.": ~shifts.informed,
            }
        return remarks

    def tested_range(self) -> dict[str, list[Span]]:
        return {kind: tested.spans for kind, tested in self.coverage.tested.items()}

    def physical_checks(self) -> list[Check]:
        return physical_checks(self.curve, self.coverage)

    def example(self) -> pd.DataFrame:
        piles = [typical_pile(*each) for each in self.coverage.tested.items()]
        return pd.DataFrame(piles).drop(columns=["friction_length_m", "perimeter_m"])

    def limits(self) -> list[str]:
        found = [
            "The model covers one pile under steady compression in fairly uniform soil: not "
            "groups, downdrag, rock, uplift or cyclic load.",
            "The tests measured only the load on the head, so the shares of shaft and base are "
            "the model's reading of the curve.",
        ]
        found += [NO_WETNESS] * (not self.coverage.wetness_varied)
        found += [NO_PLASTICITY] * (not self.coverage.plasticity_varied)
        found += [_FEW_SITES] * (self.calibration.sites < LEAST_SITES)
        for kind, tested in self.coverage.tested.items():
            if tested.from_cone:
                found.append(f"No {kind} pile had an SPT log: N was converted from cone tests.")
            for criterion, label in CRITERIA.items():
                bias = self.calibration.capacities[criterion].get(kind)
                if not bias or bias.piles < LEAST_PILES:
                    found.append(
                        f"Fewer than {LEAST_PILES} {kind} piles reached capacity by {label}, so "
                        "it is extrapolated and has no resistance factor."
                    )
        if isinstance(self.curve, PileNetwork):
            found.append("The paper's network has no limit load: its curve never levels off.")
        return found

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": next(name for name, kind in _CURVES.items() if isinstance(self.curve, kind)),
            "curve": self.curve.to_dict(),
            "calibration": self.calibration.to_dict(),
            "coverage": self.coverage.to_dict(),
        }


def from_dict(stored: dict[str, Any]) -> PilePredictor:
    return PilePredictor(
        _CURVES[stored["model"]].from_dict(stored["curve"]),
        Calibration.from_dict(stored["calibration"]),
        Coverage.from_dict(stored["coverage"]),
    )
