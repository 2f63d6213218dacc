"""Whether a foundation passes: its loads against what it may carry."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.inputs.checking import InputTable
from pilewright.inputs.columns import is_remark
from pilewright.inputs.notes import row_notes
from pilewright.inputs.units import is_load_or_level, words

PASS, FAIL = "pass", "fail"
USUAL_FACTOR_OF_SAFETY = 3.0
"""For sizing, where none is given: customary for a foundation that has no load test."""
USUAL_FACTOR = Note(
    "assumed",
    f"No factor of safety is given, so it is taken as {USUAL_FACTOR_OF_SAFETY:g}.",
    "factor_of_safety",
)
OVER_ALLOWABLE = Note("over_allowable", "The working load is more than the allowable load.")
_NO_VERDICT = Note("no_verdict", "There is no verdict, because there is no resistance to check.")
_WEIGHTY = re.compile(
    "rak(ed?|ing)|batter(ed)?|inclin(ation|ed)|angle|slope|group|cap|spacing|centres|lateral"
    "|horiz(ontal)?|shear|moment|torsion|(down)?drag|negative|nsf|scour|sleev(ed?|ing)|liner|casing"
    "|debonded|underream|bell|enlarged|cyclic|seismic|wind|liquefaction|heave|predrill|prebored?"
    "|excavation|basement|cut(off)?|tensi(on|le)|uplift|pull(out)?|load|direction|action|fos|safety"
    "|eccentricity|socket|piles|anchors|soil|[su]ls|[gq]k|[fm][xyz]"
)
"""Words of a column that would change the answer, if it were understood."""
_LEVELS = {"water", "groundwater", "level", "elevation", "formation", "toe"}
"""Those for which 0 is a value too."""
_WEIGHTY_CELLS = {"tension", "compression", "uplift", "raked", "raking", "battered"}
_RESULTS = {"measured", "test", "given", "predicted", "10pct", "davisson", "classical"}
_NOTHING = {"", "no", "n", "none", "nil", "false", "n a", "na", "nan", "vertical", "single"}


def check_factor_of_safety(factor: float | None) -> None:
    if factor is not None and not 1 < factor <= 10:
        raise InputError(
            f"The factor of safety is {factor:g}; give one above 1, up to 10.",
            field="factor_of_safety",
        )


def unheeded(table: InputTable) -> np.ndarray:
    """Each row's notes on the columns that would change its answer, and are not understood."""
    notes = row_notes(len(table))
    for header, cells in table.others.items():
        parts = words(str(header))
        if _RESULTS & set(parts) or is_remark(str(header)):
            continue
        weighty, cells = _is_weighty(parts), np.asarray(cells)
        if not weighty and cells.dtype.kind in "fiu":
            continue
        which, values = pd.factorize(cells.astype(object), use_na_sentinel=False)
        texts = [words(str(value)) for value in values]
        if weighty:
            zero = "0" if _LEVELS.isdisjoint(parts) else ""
            said = [" ".join(text).strip(f"{zero} ") not in _NOTHING for text in texts]
        else:
            said = [len(text) < 3 and not _WEIGHTY_CELLS.isdisjoint(text) for text in texts]
        text = f"NOT allowed for: the column {str(header)!r}, which may change the answer."
        notes += row_notes(
            len(table), {Note("not_allowed_for", text, str(header)): np.take(said, which)}
        )
    return notes


def _is_weighty(parts: list[str]) -> bool:
    """Whether a header names something that matters, or has the unit of a load or a level."""
    endings = (" ".join(parts[cut:]) for cut in range(1, len(parts)))
    named = any(map(_WEIGHTY.fullmatch, parts)) or "".join(parts) in ("h", "tc", "ct")
    return named or not _LEVELS.isdisjoint(parts) or any(map(is_load_or_level, endings))


def verdicts(
    loads: Mapping[Note, tuple[np.ndarray, np.ndarray]],
    others: Mapping[Note, tuple[np.ndarray, np.ndarray]] | None = None,
) -> dict[str, np.ndarray]:
    """`utilisation`, `verdict` and `verdict_note`, or nothing if no check is asked for.

    Each check is a demand (NaN where none is made) and its limit, under the note that says it
    fails. Only `loads` count in the utilisation. A demand with no limit leaves no verdict.
    """
    checks = {**loads, **(others or {})}
    if not checks or np.isnan([demand for demand, _ in checks.values()]).all():
        return {}
    demands, limits = np.array(list(checks.values())).transpose(1, 0, 2)
    asked, failed = ~np.isnan(demands), demands > limits
    unknown = (asked & np.isnan(limits)).any(axis=0) & ~failed.any(axis=0)
    verdict = np.select([unknown | ~asked.any(axis=0), failed.any(axis=0)], ["", FAIL], PASS)
    ratios = np.fmax.reduce((demands / limits)[: len(loads)], initial=np.nan)
    notes = row_notes(len(verdict), dict(zip(checks, failed, strict=True)) | {_NO_VERDICT: unknown})
    return {"utilisation": ratios, "verdict": verdict.astype(object), "verdict_note": notes}
