"""Data-entry errors in a load test: single cells that are out of line with their neighbours.

This is a likelihood-ratio test. A cell is queried if the whole test would be far more likely with
another value in it. The values tried are those that a misplaced decimal point or two swapped
digits would have turned into the one written and, with more evidence needed, any that is in line
with its neighbours. Nothing is ever corrected.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, combinations

import numpy as np

from pilewright.piles.data.gauges import Gauges, shares
from pilewright.piles.data.misfit import Misfit, disagreement, disorder, roughness, turns
from pilewright.piles.mechanics.criteria import HELD

_LEAST_MM, _LEAST_SHARE = 0.2, 0.02
"""A smaller change of a settlement, or of a load, is not worth a query."""
_FIRST_CRITERION_MM = 3.81
"""No criterion is met at a smaller settlement, so a rough curve there is not worth a query."""
_SLIGHT, _FOR_A_SLIGHT_CHANGE = 0.15, 4.0
"""A change below this share of a value needs up to this much more evidence."""
_FOR_A_COPY = 3.0
"""A load that is repeated may have been typed each time, so it needs this much more evidence."""
_JITTER = 0.035
"""The share by which a load that is being held may wander."""
_AS_LIKELY = 1.5
"""Two errors whose log likelihoods are this close cannot be told apart."""
_MOST_SUSPECTS, _MOST_ERRORS, _MOST_READINGS = 10, 5, 400


@dataclass(frozen=True)
class Cause:
    """A way to write a wrong value, and the log of the likelihood ratio that it takes to query.

    The ratios are set by trial, so that rough real curves are not queried.
    """

    text: str
    evidence_needed: float


TEN_TIMES = Cause("as if its decimal point were misplaced", 4.5)
TEN_TIMES_AND_A_DIGIT = Cause(TEN_TIMES.text, 11.0)
A_TENTH = Cause(TEN_TIMES.text, 9.0)
ADJACENT_DIGITS = Cause("as if two digits were swapped", 6.0)
DISTANT_DIGITS = Cause(ADJACENT_DIGITS.text, 9.0)
UNKNOWN = Cause("", 14.0)


@dataclass(frozen=True)
class Cells:
    """One column of one test: its values in kN or mm, and the digits that each was written with.

    A cell with no digits is not to be queried. A blank load stands for the load above it.
    """

    values: np.ndarray
    digits: np.ndarray
    direction: int = 1
    """-1 for a dial that counts down."""
    steps: bool = False
    """Whether each value is the change since the reading before."""

    @property
    def running(self) -> np.ndarray:
        return self.direction * (np.nancumsum(self.values) if self.steps else self.values)


@dataclass(frozen=True)
class EntryError:
    """A doubtful cell. Column 0 is the load, then come the gauges, and last any mean of them."""

    reading: int
    column: int
    cause: Cause
    change: float
    """What would put it in line."""


@dataclass(frozen=True)
class Findings:
    """The doubtful cells of a test, and whether one of them is all that is wrong with it."""

    errors: list[EntryError]
    explain_all: bool


def find_entry_errors(
    load: Cells, gauges: list[Cells], mean: Cells | None = None, *, zeroed: bool = True
) -> Findings:
    """The doubtful cells of one test, whose readings are in order and whose first has a load.

    `mean` is a settlement that was worked out from the `gauges`. If the settlement is `zeroed`,
    it is 0 with no load. Otherwise only its changes count.
    """
    return _search(_Test(load, gauges, mean, zeroed))


def _search(test: "_Test", more_evidence: float = 0.0) -> Findings:
    rounds = list[list[EntryError]]()
    while len(rounds) < _MOST_ERRORS and (errors := test.likeliest_errors(more_evidence)):
        rounds.append(errors)
        test.put_in_line(errors[0])
        for error in errors:
            test.open_to_doubt[error.reading, error.column] = False
    found = sorted(chain(*rounds), key=lambda error: error.reading)
    return Findings(found, explain_all=len(rounds) == 1 and test.is_in_order())


def find_wrong_holds(
    load: Cells, gauges: list[Cells], mean: Cells | None = None, *, zeroed: bool = True
) -> Findings:
    """The doubtful loads of a test, where each is typed once and copied down through its hold.

    The copies seem to vouch for one another, so the test is judged as if they were blank.
    """
    copied = np.append(False, np.diff(load.values) == 0)
    if not copied.any():
        return Findings([], explain_all=False)

    def trusted(cells: Cells) -> Cells:
        return replace(cells, digits=np.full(len(copied), ""))

    once = Cells(np.where(copied, np.nan, load.values), np.where(copied, "", load.digits))
    test = _Test(once, list(map(trusted, gauges)), mean and trusted(mean), zeroed)
    return _search(test, _FOR_A_COPY)


class _Test:
    """A test's `table` of load, gauges and any mean, as the search for errors changes it."""

    def __init__(self, load: Cells, gauges: list[Cells], mean: Cells | None, zeroed: bool) -> None:
        self.columns = [load, *gauges, *([mean] if mean else [])]
        self.n_gauges = len(gauges)
        self.has_mean = mean is not None
        self.zeroed = zeroed
        self.positions = np.arange(len(load.values))
        self.load_row = np.maximum.accumulate(np.where(np.isnan(load.values), 0, self.positions))
        """For each reading, the one on which its load is written."""

        followed = Gauges.of(np.transpose([each.running for each in gauges]), at_ends=False)
        means = [mean.running] if mean else []
        self.table = np.column_stack([load.values[self.load_row], followed.moved_mm, *means])
        self.shares = shares(np.diff(followed.moved_mm, axis=0))
        self.open_to_doubt = np.transpose([each.digits != "" for each in self.columns])
        self.open_to_doubt[:, 0] &= ~_borne_out(load.values)
        self.open_to_doubt[:, 1 : 1 + self.n_gauges] &= ~followed.stuck

    def is_in_order(self) -> bool:
        load_kn, settlement_mm = self._curves(self.table[None])
        starts_again = (settlement_mm == 0) & (np.maximum.accumulate(settlement_mm, axis=1) > 10)
        misfit = disorder(load_kn, settlement_mm).total[0]
        return misfit < UNKNOWN.evidence_needed and not starts_again.any()

    def put_in_line(self, error: EntryError) -> None:
        self.table[:, error.column] += error.change * self._reach(error, self.positions)

    def likeliest_errors(self, more_evidence: float) -> list[EntryError]:
        """The likeliest error, if any, and then one in another row that explains as much."""
        suspects = self._suspects()
        errors = [error for reading in suspects for error in self._possible_errors(reading)]
        if not errors:
            return []
        rows = self._rows_to_judge(suspects)
        versions = np.repeat(self.table[None, rows], 1 + len(errors), axis=0)
        for version, error in zip(versions[1:], errors, strict=True):
            version[:, error.column] += error.change * self._reach(error, rows)

        misfit = self._misfit(versions).total
        gain = np.where(self._matter(versions), misfit[0] - misfit[1:], 0)
        evidence = gain - more_evidence - [self._evidence_needed(error) for error in errors]
        best, *others = np.argsort(-evidence)
        if evidence[best] <= 0:
            return []
        as_good = [
            errors[other]
            for other in others
            if errors[other].reading != errors[best].reading
            and errors[other].cause != UNKNOWN
            and gain[other] > gain[best] - _AS_LIKELY
        ]
        return [errors[best], *as_good[:1]]

    def _suspects(self) -> list[int]:
        """The readings with most misfit, and the one before each."""
        by_reading = self._misfit(self.table[None]).by_reading[0, 1:]
        worst = np.argsort(-by_reading, kind="stable")[:_MOST_SUSPECTS]
        worst = worst[by_reading[worst] > 0.15]
        readings = np.union1d(worst, (worst - 1).clip(0))
        return np.union1d(readings, self.load_row[readings]).tolist()

    def _rows_to_judge(self, suspects: list[int]) -> np.ndarray:
        """Every reading or, of a logger's long record, a sample and those beside the suspects."""
        last = len(self.table) - 1
        sample = np.linspace(0, last, min(last + 1, _MOST_READINGS)).round().astype(int)
        return np.union1d(sample, np.add.outer(suspects, np.arange(-5, 6)).clip(0, last))

    def _possible_errors(self, reading: int) -> Iterator[EntryError]:
        for column in np.flatnonzero(self.open_to_doubt[reading]).tolist():
            cells = self.columns[column]
            written = cells.direction * cells.values[reading]
            changes = [((f - 1) * written, cause) for f, cause in _undone(cells.digits[reading])]
            changes += [(change, UNKNOWN) for change in self._into_line(reading, column)]
            least = _LEAST_SHARE * self._size(reading, column)
            least = max(least, _LEAST_MM * self._dilution(column)) if column else least
            for change, cause in changes:
                if abs(change) > least:
                    yield EntryError(reading, column, cause, change)

    def _dilution(self, column: int) -> int:
        """How many columns are averaged with this one."""
        return self.n_gauges if 0 < column <= self.n_gauges else 1

    def _size(self, reading: int, column: int) -> float:
        """The change of a cell that would double the load or the settlement there."""
        start = 0 if self.zeroed or column == 0 else self.table[0, column]
        if self.has_mean and 0 < column <= self.n_gauges:
            start = self.table[0, column]
        return abs(self.table[reading, column] - start) * self._dilution(column)

    def _evidence_needed(self, error: EntryError) -> float:
        """More is needed for a slight change, which a real curve's roughness can mimic."""
        share = abs(error.change) / (self._size(error.reading, error.column) + 1e-9)
        return error.cause.evidence_needed + _FOR_A_SLIGHT_CHANGE * max(1 - share / _SLIGHT, 0)

    def _into_line(self, reading: int, column: int) -> list[float]:
        """Changes that would put a cell between its neighbours, or in line with other gauges.

        The last settlement has no line of its own, since a pile may fail at any step.
        """
        own = self.table[:, column]
        values = []
        if 0 < reading < len(own) - 1:
            rise = own[reading + 1] - own[reading - 1]
            values += [own[reading - 1] + rise * share for share in (0, 0.2, 0.35, 0.5, 1)]
        if column and len(self.columns) > 2:
            beside = reading - 1 if reading else 1
            steps_mm = self.table[reading, 1:] - self.table[beside, 1:]
            values.append(
                own[beside] + (steps_mm.sum() - steps_mm[column - 1]) / (len(steps_mm) - 1)
            )
        return [value - own[reading] for value in values]

    def _reach(self, error: EntryError, rows: np.ndarray) -> np.ndarray:
        """A mask of the rows whose value rests on one cell."""
        if error.column == 0:
            return self.load_row[rows] == error.reading
        return rows >= error.reading if self.columns[error.column].steps else rows == error.reading

    def _curves(self, versions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each version's loads and settlements, after one more reading that is at no settlement."""
        load_kn = _with_first_twice(versions[..., 0]).clip(0)
        moved_mm = versions[..., -1] if self.has_mean else versions[..., 1:].mean(axis=-1)
        moved_mm = _with_first_twice(moved_mm)
        if not self.zeroed:
            return load_kn, moved_mm - moved_mm[:, :1]
        load_kn[:, 0] = moved_mm[:, 0] = 0
        return load_kn, moved_mm

    def _misfit(self, versions: np.ndarray) -> Misfit:
        load_kn, settlement_mm = self._curves(versions)
        misfit = disorder(load_kn, settlement_mm) + roughness(load_kn, settlement_mm)
        misfit += turns(load_kn)
        gauges_mm = _with_first_twice(versions[..., 1 : 1 + self.n_gauges])
        head_mm = gauges_mm / self.shares
        for gauge in range(1, self.n_gauges):
            misfit += disagreement(head_mm[..., gauge - 1], head_mm[..., gauge])
        if self.has_mean:
            misfit += disagreement(gauges_mm.mean(axis=-1), _with_first_twice(versions[..., -1]))
        return misfit

    def _matter(self, versions: np.ndarray) -> np.ndarray:
        """For each changed version, whether the change could move a capacity or ends a disorder."""
        load_kn, settlement_mm = self._curves(versions)
        changed = (settlement_mm[1:] != settlement_mm[0]) | (load_kn[1:] != load_kn[0])
        deep = np.maximum(settlement_mm[1:], settlement_mm[0]) >= _FIRST_CRITERION_MM
        deep[:, :-1] |= deep[:, 1:] & (load_kn[1:] != load_kn[0])[:, :-1]
        highest_kn = load_kn.max(axis=1)
        disorders = disorder(load_kn, settlement_mm).total
        return (
            (changed & deep).any(axis=1)
            | (highest_kn[1:] != highest_kn[0])
            | (disorders[1:] < disorders[0])
            | (versions[1:, :, 1:] != versions[0, :, 1:]).any(axis=(1, 2)) & (len(self.columns) > 2)
        )


def _borne_out(load_kn: np.ndarray) -> np.ndarray:
    """A mask of the loads that other loads vouch for.

    One is a return to the earlier peak. On a sheet of holds or a logger's record, so is one that is
    about the same as a neighbour or, where several are, on the way between the two.
    """
    written = ~np.isnan(load_kn)
    own = load_kn[written]
    before = np.append(np.nan, own[:-1])
    after = np.append(own[1:], np.nan)
    repeated = np.fmin(np.abs(own - before), np.abs(own - after)) <= _JITTER * own
    peak = np.fmax.accumulate(before)
    on_the_way = ~repeated & (peak < own) & (own < after)
    vouched_for = (own == peak) & (before < HELD * peak)
    if repeated.mean() > 0.4:
        vouched_for |= repeated | (on_the_way & (on_the_way.sum() > 1))
    borne_out = np.zeros(len(load_kn), dtype=bool)
    borne_out[written] = vouched_for
    return borne_out


def _with_first_twice(versions: np.ndarray) -> np.ndarray:
    return np.concatenate([versions[:, :1], versions], axis=1)


@lru_cache(maxsize=4096)
def _undone(digits: str) -> list[tuple[float, Cause]]:
    """The factor that undoes each error that could have written a number such as "13.80"."""
    if not float(digits):
        return []
    # Ten times a reading ends in 0, at the precision of its column.
    too_large = TEN_TIMES if digits.rstrip(".").endswith("0") else TEN_TIMES_AND_A_DIGIT
    factors = [(10.0, A_TENTH), (0.1, too_large)]
    padded = f"0{digits}"  # A spreadsheet shows 01.87, which was meant as 10.87, as 1.87.
    places = [place for place, character in enumerate(padded) if character != "."]
    for (first, left), (second, right) in combinations(enumerate(places), 2):
        swapped = list(padded)
        swapped[left], swapped[right] = padded[right], padded[left]
        meant = "".join(swapped)
        if not re.match(r"00\d", meant):
            cause = ADJACENT_DIGITS if second == first + 1 else DISTANT_DIGITS
            factors.append((float(meant) / float(digits), cause))
    return factors
