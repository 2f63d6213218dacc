"""A cone penetration test as it was recorded, checked and put in order of true depth."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from pilewright.errors import InputError, Note
from pilewright.ground.logs import Hole, Sounding
from pilewright.inputs.notes import measured

MOST_READINGS = 100_000
DEEPEST_M = 300.0
GAP_M = 0.5
_ABOVE_GROUND_M = 0.5
_RANGES = {"qc_mpa": (-0.5, 150.0), "fs_kpa": (-50.0, 5000.0), "u2_kpa": (-900.0, 20_000.0)}
"""What a cone can measure. The lower bounds allow for the drift of its zero, and for suction."""
_NAMES = {
    "qc_mpa": ("cone resistance", "MPa"),
    "fs_kpa": ("sleeve friction", "kPa"),
    "u2_kpa": ("pore pressure", "kPa"),
}
_FRICTION_RATIOS_PCT = (0.03, 30.0)
_SPIKES = 0.01
_NOISE = 1e-9
_GAPS_LISTED = 5
_FULL_SCALE = {"qc_mpa": (99.99, 99.999, 99.9999), "fs_kpa": (), "u2_kpa": (9990, 9999, 9999.9)}
"""Placeholders written in MPa, such as a pore pressure of 9.999, that a cone could also measure."""
MECHANICAL = Note(
    "mechanical_cone",
    "The cone is mechanical, and the methods are for electric cones. Its readings are used as they "
    "are, though it tends to read high in clay, and higher still on the sleeve.",
)


@dataclass(frozen=True)
class Recording:
    """The columns of a sounding in the order of its file, with NaN for a void.

    `columns` may have depth_m, length_m, tilt_deg, qc_mpa, qt_mpa, fs_kpa, friction_ratio_pct,
    u2_kpa and an area_ratio, which comes before that of the whole sounding. `place` names the
    sounding in a message.
    """

    place: str
    columns: dict[str, np.ndarray]
    area_ratio: float | None = None
    predrilled_m: float | None = None
    notes: list[Note] = field(default_factory=list)

    def __getitem__(self, name: str) -> np.ndarray:
        rows = len(next(iter(self.columns.values())))
        return self.columns.get(name, np.full(rows, np.nan))

    def has(self, name: str) -> bool:
        return bool(np.nan_to_num(self[name]).any())

    def error(self, text: str, code: str = "invalid_value") -> InputError:
        return InputError(f"{self.place}: {text}.", code=code)

    def note(self, code: str, text: str) -> None:
        self.notes.append(Note(code, text))


def tilt_deg(resultant: np.ndarray, *pairs: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """The angle from the vertical: as stated, or else from two angles at right angles."""
    for pair in pairs:
        combined = np.degrees(np.arctan(np.hypot(*np.tan(np.radians(pair)))))
        resultant = np.where(np.isnan(resultant), combined, resultant)
    return resultant


def with_sounding(hole: Hole, recording: Recording) -> Hole:
    """The hole with this sounding, and with notes on all that was left out or assumed."""
    recording = replace(recording, notes=list(recording.notes))
    if len(recording["qc_mpa"]) > MOST_READINGS:
        text = f"the sounding has over {MOST_READINGS:,} readings, which is the limit"
        raise recording.error(text, "too_large")
    values, area_ratios = _quantities(recording)
    depth_m = _true_depths(recording)
    values = {name: _measurable(recording, name, column) for name, column in values.items()}
    kept = _in_order(recording, depth_m, values["qc_mpa"])
    qc_mpa, fs_kpa, u2_kpa = (values[name][kept] for name in _RANGES)
    if drifted := int(((qc_mpa < 0) | (fs_kpa < 0)).sum()):
        text = f"Readings with a resistance or friction just below zero, taken as 0: {drifted:,}."
        recording.note("cone_drift", text)
    columns = depth_m[kept], np.maximum(qc_mpa, 0), np.maximum(fs_kpa, 0), u2_kpa, area_ratios[kept]
    for column in columns:
        column.setflags(write=False)
    sounding = Sounding(*columns)
    _check_units(recording, sounding)
    return replace(
        hole,
        depth_m=max(hole.depth_m, float(sounding.depth_m[-1])),
        sounding=sounding,
        assumptions=(*hole.assumptions, *recording.notes, *_lacks(sounding)),
    )


def _area_ratios(recording: Recording) -> np.ndarray:
    """The area ratio at each reading, as a fraction, or NaN."""
    ratios = recording["area_ratio"]
    ratios = np.where(np.nan_to_num(ratios) != 0, ratios, recording.area_ratio or np.nan)
    ratios = np.where((ratios >= 30) & (ratios <= 100), ratios / 100, ratios)
    impossible = (ratios < 0.3) | (ratios > 1)
    if impossible.any():
        text = f"No cone has an area ratio of {ratios[impossible][0]:g}; it is not used."
        recording.note("cone_area_ratio", text)
    return np.where(impossible, np.nan, ratios)


def _quantities(recording: Recording) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """qc, fs and u2, each from what stands for it if the file lacks it; and the area ratios."""
    values = {name: recording[name] for name in _RANGES}
    ratios = _area_ratios(recording)
    if not recording.has("qc_mpa") and recording.has("qt_mpa"):
        values["qc_mpa"] = recording["qt_mpa"]
        ratios = np.ones_like(ratios)
        text = "The file has only the corrected resistance qt, which is not corrected again."
        recording.note("cone_corrected", text)
    if not recording.has("fs_kpa"):
        ratio_pct = recording["friction_ratio_pct"]
        known = recording.has("friction_ratio_pct") & (ratio_pct >= 0) & (ratio_pct < 99)
        values["fs_kpa"] = np.where(known, 10 * ratio_pct * values["qc_mpa"], np.nan)
        if known.any():
            recording.note("cone_friction_ratio", "Sleeve friction comes from the friction ratio.")
    if not recording.has("u2_kpa"):
        values["u2_kpa"] = np.full_like(values["u2_kpa"], np.nan)
    return values, ratios


def _downward(recording: Recording, name: str) -> np.ndarray:
    """A column of depths, made positive if the file counts them as negative."""
    depth_m = np.where(recording[name] < -DEEPEST_M * 3, np.nan, recording[name])
    if not np.nan_to_num(depth_m).any() or np.nanmax(depth_m) > 0:
        return depth_m
    note = Note("cone_negative_depths", "Negative depths are read as depths below the ground.")
    recording.notes.extend({note} - {*recording.notes})
    return np.abs(depth_m)


def _true_depths(recording: Recording) -> np.ndarray:
    """The stated depths, or else the length pushed, less what the cone's tilt takes from it."""
    depth_m, length_m = _downward(recording, "depth_m"), _downward(recording, "length_m")
    both = ~np.isnan(depth_m + length_m)
    if not recording.has("length_m"):
        return depth_m
    if recording.has("depth_m") and both.any():
        order = np.argsort(length_m[both])
        along_m, short_m = length_m[both][order], (length_m - depth_m)[both][order]
        if np.mean((short_m > -0.2) & (short_m < 0.2 + 0.3 * along_m)) > 0.9:
            filled_m = length_m - np.interp(length_m, along_m, short_m)
            return np.where(np.isnan(depth_m), filled_m, depth_m)
        text = "The column of depths does not fit the length pushed, and is not used."
        recording.note("cone_depths_unused", text)
    order = np.argsort(length_m, kind="stable")[: np.count_nonzero(~np.isnan(length_m))]
    along_m, tilt = length_m[order], np.abs(recording["tilt_deg"][order])
    known = tilt < 60
    if not tilt[known].any():
        recording.note("cone_vertical", "The length pushed is taken as the depth.")
        return length_m
    recording.note("cone_tilt", "Depths are the length pushed, corrected for the cone's tilt.")
    cosines = np.cos(np.radians(np.interp(along_m, along_m[known], tilt[known])))
    true_m = np.full_like(length_m, np.nan)
    true_m[order] = along_m[0] + np.cumsum(np.diff(along_m, prepend=along_m[0]) * cosines)
    return true_m.round(4)


def _measurable(recording: Recording, name: str, values: np.ndarray) -> np.ndarray:
    """The values, less spikes and the voids that a file does not declare, such as -9999."""
    (low, high), (what, unit) = _RANGES[name], _NAMES[name]
    values = np.where(np.abs(values) < _NOISE, 0, values)
    over = values > high
    beyond = [
        value for value in values[over] if not f"{value:e}".startswith("9.99") and value < 1e9
    ]
    if len(beyond) > _SPIKES * np.count_nonzero(values >= low):
        raise recording.error(
            f"the {what} reaches {max(beyond):,.0f} {unit}, and no cone measures over {high:,.0f}; "
            "check its unit, which may be kPa where the file says MPa",
            "unclear_unit",
        )
    over |= np.isin(values.round(6), _FULL_SCALE[name])
    under = values < low
    if len(np.unique(values[under])) > 3 and under.sum() > 0.2 * len(values):
        raise recording.error(
            f"the {what} falls to {values[under].min():,.4g} {unit}; check its sign and its unit"
        )
    if count := int((over | under).sum()):
        text = f"Values of {what} that no cone can measure, left out as voids: {count:,}."
        recording.note("cone_voids", text)
    return np.where(over | under, np.nan, values)


def _in_order(recording: Recording, depth_m: np.ndarray, qc_mpa: np.ndarray) -> np.ndarray:
    """The positions of the readings to keep, by increasing depth. Of repeats, the first is kept."""
    whole = ~np.isnan(depth_m + qc_mpa)
    if not whole.any() or not qc_mpa[whole].any():
        raise recording.error("no reading has both a depth and a cone resistance", "unreadable")
    top_m, base_m = depth_m[whole].min(), depth_m[whole].max()
    if top_m < -_ABOVE_GROUND_M or base_m > DEEPEST_M:
        raise recording.error(
            f"the depths run from {top_m:g} to {base_m:g} m; give depths below the ground, not "
            f"levels, down to {DEEPEST_M:g} m at most, and check their unit"
        )
    start_m = abs(recording.predrilled_m or 0)
    if start_m > base_m:
        raise recording.error(f"the pre-drilled depth of {start_m:g} m is below the last reading")
    inside = np.flatnonzero(whole & (depth_m >= start_m - 1e-9))
    _, first = np.unique(depth_m[inside], return_index=True)
    above = "above the pre-drilled depth" if start_m else "above the ground"
    left_out = {
        "with no depth or no cone resistance": len(whole) - whole.sum(),
        above: whole.sum() - len(inside),
        "that repeat a depth": len(inside) - len(first),
    }
    for why, count in left_out.items():
        if count:
            recording.note("cone_left_out", f"Readings {why}, left out: {count:,}.")
    return inside[first]


def _check_units(recording: Recording, sounding: Sounding) -> None:
    """Refuse readings that only a mix-up of kPa and MPa explains."""
    qc_mpa, fs_kpa = sounding.qc_mpa, sounding.fs_kpa
    if qc_mpa.max() < 0.1 and sounding.depth_m[-1] > 5:
        raise recording.error(
            f"the cone resistance is at most {1000 * qc_mpa.max():.3g} kPa down to "
            f"{sounding.depth_m[-1]:.1f} m, which no ground is; check its unit, which may be MPa "
            "where the file says kPa",
            "unclear_unit",
        )
    both = (qc_mpa > 0) & (fs_kpa > 0)
    if not both.any():
        return
    ratio_pct = np.median(fs_kpa[both] / qc_mpa[both]) / 10
    low, high = _FRICTION_RATIOS_PCT
    if not low <= ratio_pct <= high:
        raise recording.error(
            f"the sleeve friction is typically {ratio_pct:.3g}% of the cone resistance, where "
            "soils give 0.2 to 10%; check the units of both, as kPa and MPa may be mixed up",
            "unclear_unit",
        )


def _lacks(sounding: Sounding) -> Iterator[Note]:
    """Notes on the depths with no readings, and on a lack of sleeve friction."""
    ends_m = np.append(0, sounding.depth_m)
    steps_m = np.diff(ends_m)
    usual_m = np.median(steps_m[1:]) if len(steps_m) > 1 else 0
    at = np.flatnonzero(steps_m > max(GAP_M, 2 * usual_m) + 1e-9)
    if len(at):
        more = f", and in {len(at) - _GAPS_LISTED} more gaps" if len(at) > _GAPS_LISTED else ""
        yield measured(
            "cone_gaps",
            lambda q: (
                "The sounding has no readings from "
                + ", ".join(
                    f"{q.bare(ends_m[k], 'm')} to {q(ends_m[k + 1], 'm')}"
                    for k in at[:_GAPS_LISTED]
                )
                + f"{more}."
            ),
        )
    if np.isnan(sounding.fs_kpa).all():
        yield Note("cone_no_friction", "The sounding has no sleeve friction.")
    if (np.isnan(sounding.area_ratios) & ~np.isnan(sounding.u2_kpa)).any():
        where = "for some readings, so there" if sounding.stated_ratios else "for the cone, so"
        text = f"No area ratio is given {where} qc is not corrected for pore pressure."
        yield Note("cone_uncorrected", text)
