"""A pile job from start to finish: designed at its own lengths, or sized."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.ground.profile import profile
from pilewright.inputs.checking import InputTable
from pilewright.inputs.tables import Source
from pilewright.piles.data.piles import LoadTests
from pilewright.piles.design.answers import REFUSED, Calculator
from pilewright.piles.design.checks import Checks
from pilewright.piles.design.finished import PileDesign
from pilewright.piles.design.levels import settle_levels
from pilewright.piles.design.schedule import LOADS, Schedule, Site, read_piles, schedule_of
from pilewright.piles.design.site_tests import read_site_tests, require_plausible
from pilewright.studies import sizing
from pilewright.studies.ranges import OUTSIDE
from pilewright.studies.verdicts import USUAL_FACTOR, USUAL_FACTOR_OF_SAFETY

_CAPACITY = "capacity_10pct_kn"
_LONGEST_M, _LEAST_DIAMETERS = 100, 3
_MOST_EXPLAINED = 30
"""How many different piles with no answer are told which lengths have one."""
_BY_LENGTH = {"length_m", "length_to_diameter"}
_SCANNED = (
    "^(capacity_10pct_kn|classical_10pct_kn|design_10pct_kn|allowable_|factored_(10pct|"
    "davisson|tension)|working_settlement_mm_high|utilisation|verdict$|range_)"
)
_FIXED_SOIL = Note(
    "fixed_soil", "With no log, the blow counts are taken to hold at every length.", "n_base"
)


@dataclass(frozen=True)
class PileJob:
    """A site, a calculator, and any load tests, which update it for one schedule."""

    site: Site
    calculator: Calculator
    load_tests: Source | None = None
    confirmed: bool = False
    tested_sizes: Mapping[str, float] = field(default_factory=dict)

    def design(self, cases: Source) -> PileDesign:
        """The piles at their own lengths. One with no answer is told which lengths have one."""
        table = read_piles(cases)
        given = _copy(table) if not table.faults else table
        schedule = self._schedule(table)
        job, tests, notes = self._tested(given)
        if tests and self.site.holes[1:]:  # They may change which hole governs.
            schedule = job._schedule(_copy(given))
        design = PileDesign.of(
            replace(schedule, notes=(*schedule.notes, *notes)), tests, job.calculator
        )
        design.table["range_note"] = job._with_lengths(given, design.table)
        if (design.table["range_status"] == REFUSED).all():
            _refuse(table, design)
        return design if schedule.by_point else replace(design, scan=partial(job._by_length, given))

    def _by_length(self, table: InputTable, position: int) -> pd.DataFrame | None:
        """One pile at every length that has an answer, unless its inputs hold for one alone."""
        pile = table.take(np.array([position]))
        if not self.site.holes or not pile.blank("friction_length_m").all():
            return None
        scan = self._scan(pile, sizing.STEPS_M[self.calculator.units])
        return sizing.answered_sizes(scan, "length", _CAPACITY, pile.rows)

    def size(self, cases: Source, diameters_m: Sequence[float], step_m: float | None) -> PileDesign:
        """Each pile, at each diameter, at the shortest length that passes."""
        table = _to_size(cases, diameters_m)
        job, tests, notes = self._tested(table)
        checks, loads = job.calculator.checks, [c.name for c in LOADS[:3]] + ["load_kn"]
        stated = {name: table[name] > 0 for name in loads}
        table.reject(
            ~np.any(list(stated.values()), axis=0),
            "working_load_kn",
            "give the load to size for, or a factored load",
        )
        if not checks.factor_of_safety and any(
            stated[name].any() for name in stated if name != "factored_load_kn"
        ):
            checks = replace(checks, factor_of_safety=USUAL_FACTOR_OF_SAFETY)
            job, notes = (
                replace(job, calculator=replace(job.calculator, checks=checks)),
                [*notes, USUAL_FACTOR],
            )
        notes += [] if self.site.holes or tests else [_FIXED_SOIL]
        step_m = step_m or sizing.STEPS_M[job.calculator.units]
        job._schedule(_at(_copy(table), np.full(len(table), 499.0)))  # for its faults

        scan = job._scan(table, step_m)
        length_m, said = sizing.chosen_sizes(scan, "length", _CAPACITY)
        schedule = job._schedule(_at(table, length_m))
        design = PileDesign.of(
            replace(schedule, notes=(*schedule.notes, *notes)), tests, job.calculator
        )
        if (design.table["range_status"] == REFUSED).all():
            design.table["range_note"] += said
            _refuse(table, design)
        by_size = sizing.answered_sizes(scan, "length", _CAPACITY, table.rows)
        results = sizing.with_sizes(design.table, "length", said, step_m)
        return replace(design, table=results, by_size=by_size)

    def _schedule(self, table: InputTable) -> Schedule:
        return schedule_of(table, replace(self.site, reserve=self.calculator.reserve))

    def _tested(self, table: InputTable) -> tuple["PileJob", LoadTests | None, list[Note]]:
        """The job as its load tests update it, with those tests and the notes on them."""
        if self.load_tests is None:
            return self, None, []
        tests, notes = read_site_tests(self.load_tests, table, self.site, self.tested_sizes)
        if not self.confirmed:
            require_plausible(tests, self.site.model)
        model = replace(
            self.calculator.model, predictor=self.calculator.predictor.with_load_tests(tests)
        )
        return replace(self, calculator=replace(self.calculator, model=model)), tests, notes

    def _scan(self, table: InputTable, step_m: float) -> pd.DataFrame:
        """Brief answers for each pile at each length, indexed by its place in the table."""
        ranges = self.calculator.predictor.range.tested.values()
        longest_m = max(tested.span("length_m").limits[1] for tested in ranges)
        if self.calculator.extrapolate or self.calculator.predictor.update:
            longest_m = max(longest_m, _LONGEST_M)
        settle_levels(levelled := _copy(table), self.site.holes, self.site.hole)
        cutoff_m = np.fmax(levelled["cutoff_depth_m"], 0)
        if self.site.holes:
            level_m = np.nanmax(levelled["ground_level_m"], initial=-np.inf)
            raised = (
                max(level_m - (level_m if h.ground_level_m is None else h.ground_level_m), 0)
                if np.isfinite(level_m)
                else 0
                for h in self.site.holes
            )
            ends = (
                profile(h).end_m + by_m for h, by_m in zip(self.site.holes, raised, strict=True)
            )
            longest_m = min(longest_m + cutoff_m.max(), max(ends) + step_m)
        least_m = cutoff_m + _LEAST_DIAMETERS * np.fmax(table["diameter_m"], 0.3)
        lengths_m, parts = sizing.sizes_up_to(max(longest_m, least_m.max() + step_m), step_m), []
        for rows, length_m in sizing.trials(len(table), lengths_m):
            rows, length_m = (each[length_m >= least_m[rows]] for each in (rows, length_m))
            trial = _at(table.take(rows), length_m)
            trial.rows = pd.RangeIndex(len(rows))
            answers = self.calculator.answers(self._schedule(trial), brief=True)
            parts.append(answers.filter(regex=_SCANNED).assign(length_m=length_m).set_axis(rows))
        return pd.concat(parts)

    def _with_lengths(self, given: InputTable, results: pd.DataFrame) -> np.ndarray:
        """The range's notes, with the lengths that can be answered where another may suit."""
        notes, status = results["range_note"].to_numpy().copy(), results["range_status"].to_numpy()
        rows = np.flatnonzero(
            np.isin(status, (REFUSED, OUTSIDE)) & given.blank("friction_length_m")
        )
        fields = _BY_LENGTH | ({"n_shaft", "n_base"} if self.site.holes else set())
        rows = rows[
            [
                all(n.field in fields for n in notes[row] if n.code in (REFUSED, OUTSIDE))
                for row in rows
            ]
        ]
        if not len(rows):
            return notes
        ignored = [
            "pile_id",
            "length_m",
            "settlement_mm",
            "load_kn",
            *(column.name for column in LOADS),
        ]
        piles = given.frame().iloc[rows].drop(columns=ignored)
        which = pd.factorize(pd.util.hash_pandas_object(piles, index=False))[0]
        bare = given.take(rows[np.unique(which, return_index=True)[1][:_MOST_EXPLAINED]])
        for name in ignored[2:]:
            bare[name] = np.full(len(bare), "" if name == "direction" else np.nan, bare[name].dtype)
        checks = Checks(self.calculator.checks.factor_of_safety)
        job = replace(self, calculator=replace(self.calculator, checks=checks))
        scan = job._scan(bare, sizing.STEPS_M[self.calculator.units])
        for place, own in scan.groupby(level=0):
            said = sizing.scan_of(own, "length", _CAPACITY).answerable()
            for row in rows[which == place]:
                notes[row] += (said,)
        return notes


def _copy(table: InputTable) -> InputTable:
    return table.take(np.arange(len(table)))


def _at(table: InputTable, length_m: np.ndarray) -> InputTable:
    table["length_m"] = length_m
    return table


def _to_size(cases: Source, diameters_m: Sequence[float]) -> InputTable:
    """The piles to size, with a row for each diameter. Any lengths of their own are set aside."""
    table = read_piles(cases, ["length_m"])
    for name in ("settlement_mm", "friction_length_m"):
        table.reject(~table.blank(name), name, "a pile that is to be sized has none; leave it out")
    if table.has("length_m"):
        table.others["given_length_m"] = table["length_m"]
        table["length_m"], _ = np.full(len(table), np.nan), table.headers.pop("length_m")
    if not len(diameters_m):
        return table
    for name in (
        "diameter_m",
        "perimeter_m",
        "base_area_m2",
        "axial_rigidity_mn",
        "section_area_m2",
    ):
        if name == "diameter_m" or len(diameters_m) > 1:
            table.reject(
                ~table.blank(name),
                name,
                "that goes with one diameter; leave it out, or give no other",
            )
    if bad := [each for each in diameters_m if not 0 < each <= 20]:
        raise InputError(f"A diameter is {bad[0]:g} m; check it and its unit.", field="diameter_m")
    table = table.take(np.arange(len(table)).repeat(len(diameters_m)))
    table["diameter_m"] = np.resize(np.array(diameters_m, dtype=float), len(table))
    table.rows = table.rows if table.rows.is_unique else pd.RangeIndex(len(table))
    return table


def _refuse(table: InputTable, design: PileDesign) -> None:
    """Raise the log's refusals, when there is nothing else to give."""
    for row, text in enumerate(design.results["range_note"]):
        table.add_fault("refused", text, [row])
    table.faults.check()
