"""An anchor job from start to finish: designed at its own depths, or sized."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from os import PathLike

import numpy as np
import pandas as pd

from pilewright.anchors.columns import CASE_COLUMNS
from pilewright.anchors.design import AnchorDesign, learned_answers
from pilewright.anchors.field import table as field_table
from pilewright.anchors.field.design import LIMITS, METHODS, FieldAnchorDesign
from pilewright.anchors.field.site import FieldSite
from pilewright.anchors.forms import CAPACITY
from pilewright.anchors.table import ASSUMED_DIAMETER_M, complete
from pilewright.errors import InputError
from pilewright.inputs.checking import InputTable
from pilewright.inputs.columns import read_heading
from pilewright.inputs.tables import Source, as_frame, check_frame, only_sheet, parse_sheet
from pilewright.studies import sizing
from pilewright.studies.design import Design, join_answers, unused_columns
from pilewright.studies.stored import StoredModel
from pilewright.studies.verdicts import (
    OVER_ALLOWABLE,
    USUAL_FACTOR,
    USUAL_FACTOR_OF_SAFETY,
    check_factor_of_safety,
    unheeded,
    verdicts,
)

_DEEPEST_M = 40
_SCANNED = (
    "^(uplift_capacity_kn|classical_capacity_kn|breakout_kn|allowable_kn|torque_to|"
    "utilisation|verdict$|range_)"
)


@dataclass(frozen=True)
class AnchorJob:
    """A site, the model for buried anchors, which is loaded if needed, and a design's choices."""

    site: FieldSite
    model: Callable[[], StoredModel]
    extrapolate: bool
    factor_of_safety: float | None
    units: str

    def design(self, cases: Source) -> Design:
        return self._design(self._read(cases))

    def size(self, cases: Source, step_m: float | None) -> Design:
        """Each anchor at the least depth that passes."""
        table = self._read(cases, sized=True)
        table.reject(table.blank("working_load_kn"), "working_load_kn", "give the load to size for")
        for name in table.values.keys() & {"depth_m", "embedment_ratio", "torque_knm"}:
            table.reject(
                ~table.blank(name), name, "an anchor that is to be sized has none; leave it out"
            )
        if _is_field(table) and not self.site.holes:
            table.reject(table.blank("qc_mpa"), "qc_mpa", "sizing needs it, or a cone sounding")
        job = replace(self, factor_of_safety=self.factor_of_safety or USUAL_FACTOR_OF_SAFETY)
        everyone = np.arange(len(table))
        job._design(_at(table.take(everyone), np.full(len(table), 99.0)))  # for its faults

        step_m, parts = step_m or sizing.STEPS_M[self.units], []
        if _is_field(table):
            least_m = np.nanmax(field_table.helices(table.take(everyone))[1], axis=1)
        else:
            least_m = (
                (table["helix_count"] - 1)
                * np.nan_to_num(table["spacing_ratio"])
                * _diameter_m(table)
            )
        for rows, depth_m in sizing.trials(
            len(table), sizing.sizes_up_to(max(_DEEPEST_M, least_m.max() + 1), step_m)
        ):
            rows, depth_m = (each[depth_m > least_m[rows] + 1e-6] for each in (rows, depth_m))
            trial = replace(
                _at(table.take(rows), depth_m), rows=pd.RangeIndex(len(rows)), others={}
            )
            parts.append(
                job._design(trial)
                .table.filter(regex=_SCANNED)
                .assign(depth_m=depth_m)
                .set_axis(rows)
            )
        scan = pd.concat(parts)
        depth_m, said = sizing.chosen_sizes(scan, "depth", CAPACITY)
        design = job._design(_at(table, depth_m))
        results = sizing.with_sizes(design.table.assign(depth_m=depth_m), "depth", said, step_m)
        notes = (*design.general_notes, *([] if self.factor_of_safety else [USUAL_FACTOR]))
        by_size = sizing.answered_sizes(scan, "depth", CAPACITY, table.rows)
        return replace(design, table=results, by_size=by_size, general_notes=notes)

    def _read(self, cases: Source, sized: bool = False) -> InputTable:
        """The table, as one of screwed-in anchors if it or the site has what only they use."""
        check_factor_of_safety(self.factor_of_safety)
        if self.units not in sizing.STEPS_M:
            raise InputError(f"The units are {self.units!r}; choose si or us.")
        sheet = (
            only_sheet(cases, field_table.COLUMNS) if isinstance(cases, str | PathLike) else None
        )
        frame = pd.DataFrame(columns=sheet.header) if sheet else as_frame(cases)
        headings = (read_heading(str(name), field_table.COLUMNS) for name in frame)
        named = {heading.column.name for heading in headings if heading and heading.rank}
        screwed = named & {"torque_knm", "qc_mpa", "helix_diameters"} or self.site.holes
        if screwed or (
            "shaft_diameter_m" in named
            and (isinstance(cases, Mapping) or "relative_density_pct" not in named)
        ):
            columns = field_table.COLUMNS
        else:
            columns = tuple(
                replace(c, required=False) if sized and c.name == "embedment_ratio" else c
                for c in CASE_COLUMNS
            )
            if self.site.water_depth_m is not None or self.site.hole:
                raise InputError(
                    "A hole and a water depth are for a screwed-in anchor; give its "
                    "shaft's diameter."
                )
        return parse_sheet(sheet, columns) if sheet else check_frame(frame, columns)

    def _design(self, table: InputTable) -> Design:
        notes = unused_columns(table.ignored, table.file)
        if _is_field(table):
            found, helices, governs = self.site.answers(table)
            answers = found.guarded(self.extrapolate).table(table.rows)
            wanted = {
                *table.headers,
                "depth_m",
                "helix_count",
                *(["hole"] if self.site.holes else []),
            }
            inputs = table.frame([name for name in table.values if name in wanted], others=True)
            results = join_answers(
                inputs, self._checked(table, answers, answers[CAPACITY], governs)
            )
            return FieldAnchorDesign(
                METHODS, results, notes, None, LIMITS, self.site.holes, helices, units=self.units
            )
        model, anchors = self.model(), complete(table).frame(others=True)
        anchors = anchors.drop(
            columns=[name for name in ("test_id", "working_load_kn") if not table.has(name)]
        )
        answers = learned_answers(model, anchors, self.extrapolate)
        design_kn = np.minimum(answers[CAPACITY], answers["classical_capacity_kn"])
        governs = np.where(design_kn < answers[CAPACITY], "published", "learned")
        results = join_answers(anchors, self._checked(table, answers, design_kn, governs))
        return AnchorDesign(
            model,
            results,
            notes,
            None,
            model.predictor.limits(),
            anchors,
            self.extrapolate,
            units=self.units,
        )

    def _checked(
        self, table: InputTable, answers: pd.DataFrame, design_kn: pd.Series, governs: np.ndarray
    ) -> pd.DataFrame:
        """Add what governs, the allowable load and the verdict, where they are asked for."""
        warnings = unheeded(table)
        answers = answers.assign(notes=warnings + answers["notes"].to_numpy())
        if self.factor_of_safety or _is_field(table):
            answers["governed_by"] = np.where(design_kn.isna(), "", governs)
        if not self.factor_of_safety:
            return answers
        allowable_kn = design_kn.to_numpy() / self.factor_of_safety
        if found := verdicts({OVER_ALLOWABLE: (table["working_load_kn"], allowable_kn)}):
            found["verdict_note"] += warnings
        return answers.assign(design_capacity_kn=design_kn, allowable_kn=allowable_kn, **found)


def _is_field(table: InputTable) -> bool:
    return "shaft_diameter_m" in table.values


def _diameter_m(table: InputTable) -> np.ndarray:
    return np.nan_to_num(table["helix_diameter_m"], nan=ASSUMED_DIAMETER_M)


def _at(table: InputTable, depth_m: np.ndarray) -> InputTable:
    if _is_field(table):
        table["depth_m"] = depth_m
    else:
        table["embedment_ratio"] = depth_m / _diameter_m(table)
    return table
