"""Choose the shortest size that passes from a scan, and say what lies beyond it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.inputs.notes import Wording, measured
from pilewright.inputs.units import convert
from pilewright.studies.verdicts import FAIL, PASS

STEPS_M = {"si": 0.1, "us": convert(0.5, "ft", "m")}
MOST_TRIALS, _TRIALS_AT_ONCE = 2_000_000, 20_000
_RUNS_SAID = 4


def sizes_up_to(most_m: float, step_m: float) -> np.ndarray:
    if not 0.01 <= step_m <= 5:
        raise InputError(f"The step is {step_m:g} m; give 0.01 to 5 m.", field="step_m")
    return (step_m * np.arange(1, max(most_m / step_m + 1e-6, 1) // 1 + 1)).round(9)


def trials(cases: int, sizes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every case at every size, a few cases at a time: their places, and the sizes."""
    if cases * len(sizes) > MOST_TRIALS:
        raise InputError(
            f"That is {cases:,} cases at {len(sizes):,} sizes, and the limit is {MOST_TRIALS:,} in "
            "all; give fewer cases, or a longer step.",
            code="too_large",
        )
    at_once = max(_TRIALS_AT_ONCE // len(sizes), 1)
    for start in range(0, cases, at_once):
        some = np.arange(start, min(start + at_once, cases))
        yield some.repeat(len(sizes)), np.tile(sizes, len(some))


@dataclass(frozen=True)
class Scan:
    """One case at each of some sizes, which are its `noun`: "length" or "depth"."""

    noun: str
    size_m: np.ndarray
    answered: np.ndarray
    reasons: np.ndarray
    """The notes that say why a size has no answer."""

    def answerable(self) -> Note:
        """The sizes that have an answer."""
        if not self.answered.any():
            return Note("answerable", f"No other {self.noun} has an answer either.")
        first, last = np.flatnonzero(self.answered)[[0, -1]]
        gaps = (
            ~self.answered & (self.size_m > self.size_m[first]) & (self.size_m < self.size_m[last])
        )
        return measured(
            "answerable",
            lambda q: (
                f"The shortest {self.noun} that can be answered is {q(self.size_m[first], 'm')}, "
                f"and the longest is {q(self.size_m[last], 'm')}"
                + (f", but none {self._runs(gaps, q)}." if gaps.any() else ".")
            ),
            f"{self.noun}_m",
        )

    def choose(self, verdict: np.ndarray, utilisation: np.ndarray) -> tuple[int, tuple[Note, ...]]:
        """The place of the shortest size that passes, or else of the best one, with notes on it."""
        places, passes = np.arange(len(verdict)), verdict == PASS
        if not self.answered.any():
            return len(places) // 2, (Note("none_passes", f"No {self.noun} has an answer."),)
        last = np.flatnonzero(self.answered)[-1]
        if not passes.any():
            ratios = np.where(self.answered, np.fmax(np.nan_to_num(utilisation, nan=1), 1), np.inf)
            best = int(np.flatnonzero(ratios == ratios.min())[-1])
            text = self._said(
                "none_passes",
                lambda q: f"No {self.noun} passes. The best is {q(self.size_m[best], 'm')}.",
            )
            return best, (text, *(self.reasons[last + 1] if last + 1 < len(places) else ()))
        chosen, notes = int(passes.argmax()), []
        if not self.answered[:chosen].any():
            notes.append(
                Note("shortest_answerable", f"It is the least {self.noun} that has an answer.")
            )
        if (fails := (verdict == FAIL) & (places > chosen)).any():
            notes.append(
                self._said(
                    "longer_fails",
                    lambda q: f"A greater {self.noun} would FAIL {self._runs(fails, q)}.",
                )
            )
        if (gaps := ~self.answered & (places > chosen) & (places < last)).any():
            notes.append(
                self._said("longer_refused", lambda q: f"There is no answer {self._runs(gaps, q)}.")
            )
        notes.append(
            self._said(
                "scanned", lambda q: f"The scan had answers up to {q(self.size_m[last], 'm')}."
            )
        )
        return chosen, tuple(notes)

    def _said(self, code: str, words: Callable[[Wording], str]) -> Note:
        return measured(code, words, f"{self.noun}_m")

    def _runs(self, mask: np.ndarray, q: Wording) -> str:
        edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2) - [0, 1]
        if len(edges) > _RUNS_SAID:
            edges = np.vstack([edges[: _RUNS_SAID - 1], [edges[_RUNS_SAID - 1, 0], edges[-1, 1]]])
        return " or ".join(
            f"from {q.bare(a, 'm')} to {q(b, 'm')}" if a < b else f"at {q(a, 'm')}"
            for a, b in self.size_m[edges.astype(int)]
        )


def chosen_sizes(scan: pd.DataFrame, noun: str, capacity: str) -> tuple[np.ndarray, np.ndarray]:
    """For each case of a scan, which is indexed by case: its size, and its notes."""
    sizes, notes = [], np.empty(scan.index.nunique(), dtype=object)
    for place, (_, rows) in enumerate(scan.groupby(level=0)):
        own = scan_of(rows, noun, capacity)
        at, notes[place] = own.choose(rows["verdict"].to_numpy(), rows["utilisation"].to_numpy())
        sizes.append(own.size_m[at])
    return np.array(sizes), notes


def scan_of(rows: pd.DataFrame, noun: str, capacity: str) -> Scan:
    answered = rows[capacity].notna().to_numpy()
    return Scan(noun, rows[f"{noun}_m"].to_numpy(), answered, rows["range_note"].to_numpy())


def with_sizes(table: pd.DataFrame, noun: str, notes: np.ndarray, step_m: float) -> pd.DataFrame:
    """A sized design's results. Where nothing passes, the size is only the `best_`."""
    size, passes = table[f"{noun}_m"], table["verdict"] == PASS
    sized = {f"{noun}_m": size.where(passes), f"best_{noun}_m": size.where(table["verdict"] != "")}
    return table.assign(**sized, step_m=step_m, sizing_note=notes)


def answered_sizes(scan: pd.DataFrame, noun: str, capacity: str, rows: pd.Index) -> pd.DataFrame:
    """The sizes of a scan that have an answer, under their cases' `rows`."""
    found = (
        scan.dropna(subset=capacity)
        .dropna(axis=1, how="all")
        .drop(columns="range_note", errors="ignore")
    )
    first = found.filter([f"{noun}_m"]).columns
    return found[[*first, *found.columns.drop(first)]].set_axis(rows[found.index])
