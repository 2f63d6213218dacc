"""How unlike a sound load test some readings are, as a negative log likelihood.

In a sound test the settlement moves with the load, the curve bends smoothly, the load rises in
even steps, and the gauges keep pace with one another. The last three are judged against the test's
own scatter, which is integrated out, so a rough curve is allowed more than a smooth one. Heavy
tails allow for a pile that yields or fails at once.

Loads and settlements are (versions, readings): versions of one test, first as it was written and
then with one cell changed. Each starts at no settlement. Only differences between them count.
"""

from dataclasses import dataclass

import numpy as np

from pilewright.piles.mechanics.criteria import HELD

SOFTENED = 0.7
"""A failing pile may shed load down to this share of its peak, while it settles further."""
_SAME_LOAD = 0.02
_READING_MM = 0.03
"""The error of reading a gauge."""
_REVERSAL_MM = 0.1
"""How far a gauge may run against the load, by temperature or backlash."""
_CREEP = 0.03
"""The share by which a pile may settle further between its last reading and its unloading."""
_SCATTERS = np.geomspace(0.01, 1, 7)[:, None, None]
_MOST_FOR_DISORDER = 30.0
"""This and the next four are misfits, set by trial on real and made-up tests."""
_FOR_A_TURN = 3.0
_FOR_A_SAG = 4.0
_FOR_A_LONE_LOAD = 5.0
_FOR_A_NEW_STAGE = 3.0
"""Offsets what a version gains by merely having one more point on a smooth curve."""


@dataclass(frozen=True)
class Misfit:
    """Each version's misfit, and a rough share of it for each of its readings."""

    total: np.ndarray
    by_reading: np.ndarray

    def __add__(self, other: "Misfit") -> "Misfit":
        return Misfit(self.total + other.total, self.by_reading + other.by_reading)


def disorder(load_kn: np.ndarray, settlement_mm: np.ndarray) -> Misfit:
    """The misfit of readings whose settlement runs against their load."""
    peak_kn = _highest(load_kn)
    step_kn = _steps(load_kn)
    step_mm = _steps(settlement_mm)
    rising = step_kn > _SAME_LOAD * load_kn
    falling = step_kn < -_SAME_LOAD * load_kn
    at_peak = load_kn >= HELD * peak_kn

    pushed = (rising | (at_peak & ~falling)) & (load_kn > 0)
    lifted_mm = np.where(pushed, -step_mm, 0)
    eased = (load_kn < SOFTENED * peak_kn) & ~rising
    sunk_mm = np.where(eased, step_mm - _CREEP * np.abs(settlement_mm), 0)
    too_stiff_mm = np.where(at_peak, 0, _least_kept_mm(load_kn, settlement_mm) - settlement_mm)
    # Reloading, and the start of unloading, are stiffer than all the loading before it.
    deepest_mm = np.minimum(_highest(settlement_mm), _highest(settlement_mm[:1]))
    secant_mm = step_kn * deepest_mm / np.maximum(peak_kn, 1e-9)
    too_soft_mm = np.where(rising & (load_kn < SOFTENED * peak_kn), step_mm - 2 * secant_mm, 0)
    leeway = np.where(load_kn > peak_kn / 2, 2, 8)
    too_soft_mm += np.where(falling, leeway * secant_mm - step_mm, 0)

    wrong_mm = np.maximum.reduce([lifted_mm, sunk_mm, too_stiff_mm, too_soft_mm])
    excess = (wrong_mm / _allowed_reversal_mm(lifted_mm[0]) - 1).clip(0)
    cost = np.minimum(4 * np.log1p(excess**2), _MOST_FOR_DISORDER + np.log1p(excess))
    # A pile that sheds load as it fails settles much further than this.
    share = step_mm / np.maximum(np.abs(settlement_mm), _REVERSAL_MM)
    cost += _FOR_A_SAG * (falling & (load_kn < HELD * peak_kn) & (share > _CREEP) & (share < 0.2))
    return Misfit(cost.sum(axis=1), cost)


def turns(load_kn: np.ndarray) -> Misfit:
    """The misfit of each turn from loading to unloading, or back. A test has few."""
    step_kn = _steps(load_kn)
    way = np.sign(step_kn) * (np.abs(step_kn) > 0.1 * load_kn)
    latest_way = np.take_along_axis(way, _latest(way != 0).clip(0), axis=1)
    cost = _FOR_A_TURN * (np.abs(_steps(latest_way)) > 1)
    return Misfit(cost.sum(axis=1), cost / 10)


def roughness(load_kn: np.ndarray, settlement_mm: np.ndarray) -> Misfit:
    """The misfit of the curve of first loading, and of its steps of load.

    The log of each step's compliance, ds / dP, is compared with what the steps before it lead one
    to expect. Where most loads are read more than once, one that is not is odd.
    """
    ends = _stage_ends(load_kn, settlement_mm)
    count = ends.sum(axis=1, keepdims=True)
    rows = np.argsort(~ends, axis=1, kind="stable")[:, : max(count.max(), 3)]
    stage_kn = np.take_along_axis(load_kn, rows, axis=1)
    step_kn = np.diff(stage_kn)
    step_mm = np.diff(np.take_along_axis(settlement_mm, rows, axis=1))
    real = np.arange(2, rows.shape[1]) < count

    # The inverse hyperbolic sine is a logarithm that also takes a step of no settlement.
    log_step = np.arcsinh(step_mm / (4 * _READING_MM))
    usual_step_kn = np.median(np.abs(step_kn[0, : max(count[0, 0] - 1, 1)])) + 1e-9
    # A pile that sheds load is judged by its settlement alone, and has not stiffened.
    log_compliance = log_step - np.log(np.where(step_kn > 1e-9, step_kn, usual_step_kn))
    softest = np.maximum(log_compliance, np.roll(log_compliance, 1, axis=1))
    log_compliance = np.where(step_kn > 0, log_compliance, softest)
    step_error = 2 * _READING_MM / np.hypot(step_mm, 4 * _READING_MM)
    error = np.hypot(step_error[:, 1:], step_error[:, :-1])
    bend = np.diff(log_compliance)
    expected = _expected_bends(bend, step_kn)
    error[:, 0] = np.hypot(error[:, 0], 0.2)
    fits = [_misfit(bend - each, error, real, odd=0.1) for each in expected]
    curve = -np.logaddexp.reduce(np.negative(fits))
    # A pile softens far more often than it stiffens.
    stiffening = (2 * (-bend - 2 * error)).clip(0, 2)

    unevenness = np.diff(step_kn) / usual_step_kn
    steps = _misfit(unevenness, np.full_like(unevenness, 0.02), real, odd=0.3)

    first_of_load = np.abs(_steps(load_kn)) > _SAME_LOAD * load_kn
    lone = ends & first_of_load
    are_holds = lone[0].sum() < 0.3 * (count[0, 0] - 1)
    lone_cost = _FOR_A_LONE_LOAD * lone * are_holds

    by_reading = np.zeros(load_kn.shape)
    by_stage = np.abs(bend - expected[1]) / (1 + error) + np.abs(unevenness)
    np.put_along_axis(by_reading, rows[:, 2:], by_stage * real, axis=1)
    # An error shows most in the step after it, or the one after that.
    for back in (1, 2):
        later = np.zeros(load_kn.shape)
        np.put_along_axis(later, rows[:, 2 - back : -back], by_stage * real, axis=1)
        by_reading = np.maximum(by_reading, later)
    total = curve + steps + (stiffening * real).sum(axis=1) + lone_cost.sum(axis=1)
    total += _FOR_A_NEW_STAGE * (count[:, 0] - count[0]).clip(0)
    return Misfit(total, by_reading + lone_cost)


def disagreement(one_mm: np.ndarray, other_mm: np.ndarray) -> Misfit:
    """The misfit of two columns that should show the same movement, from zeros of their own."""
    one_step_mm = _steps(one_mm)
    other_step_mm = _steps(other_mm)
    # A head tilts more in a long step than in a short one.
    scale_mm = 0.5 + 0.5 * np.minimum(np.abs(one_step_mm), np.abs(other_step_mm))
    gap = (one_step_mm - other_step_mm) / scale_mm
    real = np.arange(gap.shape[1]) > 1
    return Misfit(_misfit(gap, _READING_MM / scale_mm, real, odd=0.02), 3 * np.abs(gap))


def _allowed_reversal_mm(lifted_mm: np.ndarray) -> float:
    """How far a gauge may run back. A noisy logger does so often, and is allowed more."""
    reversals_mm = lifted_mm[lifted_mm > 0]
    usual_mm = np.median(reversals_mm) if len(reversals_mm) >= 10 else 0
    return max(_REVERSAL_MM, 4 * float(usual_mm))


def _expected_bends(bend: np.ndarray, step_kn: np.ndarray) -> list[np.ndarray]:
    """The change of log compliance that each shape of curve expects, from the change before it.

    The shapes are a straight line, a curve whose bend dies away, a hyperbola (the square root of
    the stiffness is linear in the load) and an exponential (the stiffness itself is).
    """
    earlier = np.column_stack([np.full(len(bend), 0.15), bend[:, :-1].clip(-0.3, 1.5)])
    span_kn = np.abs(step_kn[:, 1:] + step_kn[:, :-1]) + 1e-9
    longer = (span_kn / np.column_stack([span_kn[:, 0], span_kn[:, :-1]])).clip(0.3, 3)

    def linear_in_load(power: float) -> np.ndarray:
        left = 1 - longer * np.expm1(power * earlier)
        return -np.log(left.clip(np.exp(-2 * power))) / power

    return [0 * earlier, 0.6 * earlier, linear_in_load(0.5), linear_in_load(1)]


def _stage_ends(load_kn: np.ndarray, settlement_mm: np.ndarray) -> np.ndarray:
    """A mask of the last reading at rest, and of the last under each load of first loading."""
    peak_kn = _highest(load_kn)
    new_peak = _steps(peak_kn) > _SAME_LOAD * load_kn
    new_peak[:, 0] = True
    unloaded = _latest(load_kn < HELD * peak_kn) > _latest(new_peak)
    deeper = _steps(_highest(settlement_mm)) > 0.1 * settlement_mm
    softening = deeper & (load_kn > SOFTENED * peak_kn)
    last_of_load = np.ones(load_kn.shape, dtype=bool)
    last_of_load[:, :-1] = np.abs(np.diff(load_kn)) > _SAME_LOAD * load_kn[:, 1:]
    # A jack that eases a little is still holding its load.
    last_of_load[:, :-1] &= ~((_steps(load_kn) < 0) & (load_kn >= HELD * peak_kn))[:, 1:]
    return last_of_load & (~unloaded | softening)


def _least_kept_mm(load_kn: np.ndarray, settlement_mm: np.ndarray) -> np.ndarray:
    """The least that an unloaded pile has settled: most of what it first did under that load."""
    virgin = load_kn[0] >= _highest(load_kn)[0]
    first_mm = np.minimum.accumulate(settlement_mm[:, virgin][:, ::-1], axis=1)[:, ::-1]
    place = np.interp(load_kn, load_kn[0, virgin], np.arange(virgin.sum()))
    below_mm = np.take_along_axis(first_mm, np.floor(place).astype(int), axis=1)
    above_mm = np.take_along_axis(first_mm, np.ceil(place).astype(int), axis=1)
    return SOFTENED * (below_mm + place % 1 * (above_mm - below_mm))


def _misfit(residuals: np.ndarray, errors: np.ndarray, real: np.ndarray, odd: float) -> np.ndarray:
    """-log of the joint density of the `real` residuals, averaged over `_SCATTERS`.

    Each is Student's with 4 degrees of freedom, at the unknown scatter and its error of reading,
    which is less on the smoothest sheets. A share is `odd`, and is Cauchy's with a scale of 1.
    """
    variance = _SCATTERS**2 + (errors * (_SCATTERS / 0.04).clip(0, 1)) ** 2
    spread = 1 + residuals**2 / (4 * variance)
    usual = 0.375 / (spread**2 * np.sqrt(spread * variance))
    unusual = 1 / (np.pi * (1 + residuals**2))
    log_density = (np.log((1 - odd) * usual + odd * unusual) * real).sum(axis=-1)
    return np.log(len(_SCATTERS)) - np.logaddexp.reduce(log_density)


def _steps(values: np.ndarray) -> np.ndarray:
    """The change since the reading before, which is 0 for the first."""
    steps = np.zeros(values.shape)
    steps[:, 1:] = values[:, 1:] - values[:, :-1]
    return steps


def _highest(values: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(values, axis=1)


def _latest(mask: np.ndarray) -> np.ndarray:
    """The position of the latest reading so far in a mask, or -1."""
    return _highest(np.where(mask, np.arange(mask.shape[1]), -1))
