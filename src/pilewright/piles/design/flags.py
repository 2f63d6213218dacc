"""Warnings about ground that is not the fairly uniform soil that the model assumes."""

from collections.abc import Sequence
from itertools import groupby

from pilewright.ground.descriptions import CHALK, MADE_GROUND, PEAT, ROCK, WEAK
from pilewright.ground.profile import Slice, base_zone, between, mean_n60, thickness_m
from pilewright.ground.soil import USCS

_THICK_M = 1.0
_SOFT_BLOWS = 4


def flags(
    slices: Sequence[Slice], diameter_m: float, length_m: float, n_base: float
) -> tuple[str, ...]:
    shaft = between(slices, 0, length_m)
    zone = base_zone(slices, diameter_m, length_m)
    below = between(slices, length_m, length_m + 5 * diameter_m)
    found = (
        _frictionless(shaft),
        _layering([each for each in shaft if each.bears]),
        _weaker_below(below, n_base),
        _downdrag(shaft),
        _unseen_below(below, 5 * diameter_m),
        _refusals([each for each in (*shaft, *zone) if each.bears]),
    )
    return tuple(filter(None, found))


def stretches(slices: Sequence[Slice]) -> list[tuple[str, float, float]]:
    """The kind, top and base of each run of slices that carries no friction."""
    runs = ((kind, [*run]) for kind, run in groupby(slices, lambda s: "" if s.bears else s.kind))
    return [(kind, run[0].top_m, run[-1].base_m) for kind, run in runs if kind]


def _frictionless(shaft: Sequence[Slice]) -> str:
    parts = [f"{kind} from {top:.2f} to {base:.2f} m" for kind, top, base in stretches(shaft)]
    return f"No friction is taken in {', nor in '.join(parts)}." if parts else ""


def _is_fine(each: Slice) -> bool:
    fines = USCS[each.layer.soil]
    return fines.silt_fraction + fines.clay_fraction >= 0.5


def _layering(shaft: Sequence[Slice]) -> str:
    """Layers, or halves of the shaft, that differ threefold in N; or both fine and coarse soil."""
    middle_m = (shaft[0].top_m + shaft[-1].base_m) / 2
    parts = [[*run] for _, run in groupby(shaft, lambda each: each.layer)]
    parts += [between(shaft, 0, middle_m), between(shaft, middle_m, shaft[-1].base_m)]
    counts = [mean_n60(part) for part in parts if thickness_m(part) >= _THICK_M]
    if counts and max(counts) > max(3 * min(counts), min(counts) + 10):
        return (
            f"Strong layering: N60 runs from {min(counts):.0f} to {max(counts):.0f} along the "
            "shaft, and the model sees only the mean."
        )
    fine = thickness_m(filter(_is_fine, shaft)) / thickness_m(shaft)
    if 0.25 <= fine <= 0.75:
        return (
            f"Strong layering: {fine:.0%} of the soil that carries friction is clay or silt and "
            "the rest is sand or gravel, and the model sees only the mixture."
        )
    return ""


def _weaker_below(below: Sequence[Slice], n_base: float) -> str:
    strong = max(n_base, below[0].n60 or 0) if below else n_base
    for each in below:
        where = f"at {each.top_m:.2f} m, within 5 diameters below the tip"
        if each.layer.soil in WEAK:
            return f"Weaker ground: {each.kind} {where}."
        if (n60 := each.likely_n60) is not None and n60 < 0.6 * strong:
            return f"Weaker ground: N60 falls to about {n60:.0f} ({each.layer.soil}) {where}."
    rock = next((each for each in below if each.layer.soil in (ROCK, CHALK)), None)
    return f"There is {rock.kind} at {rock.top_m:.2f} m, close below the tip." if rock else ""


def _downdrag(shaft: Sequence[Slice]) -> str:
    """Peat, or a metre of fill or of soft clay or silt, may settle around the pile."""
    found = {
        PEAT: thickness_m(each for each in shaft if each.layer.soil == PEAT),
        MADE_GROUND: thickness_m(each for each in shaft if each.layer.soil == MADE_GROUND),
        "soft clay or silt": thickness_m(filter(_is_soft, shaft)),
    }
    parts = [
        f"{metres:.1f} m of {kind}"
        for kind, metres in found.items()
        if metres >= _THICK_M or (metres and kind == PEAT)
    ]
    listed = " and ".join(parts)
    return f"Possible downdrag from {listed}: no negative friction is allowed for." if parts else ""


def _is_soft(each: Slice) -> bool:
    if each.layer.soil not in USCS or not _is_fine(each):
        return False
    return each.likely_n60 is not None and each.likely_n60 <= _SOFT_BLOWS


def _unseen_below(below: Sequence[Slice], wanted_m: float) -> str:
    known_m = thickness_m(each for each in below if each.n60 is not None or each.kind == ROCK)
    if known_m > wanted_m - 0.005:
        return ""
    return (
        f"The log ends, or has no test, close below the tip: it covers {known_m:.2f} m of the "
        f"{wanted_m:.2f} m (5 diameters) there."
    )


def _refusals(used: Sequence[Slice]) -> str:
    if not any(each.refusal for each in used):
        return ""
    return "The blow counts include a refusal, which one cobble can cause."
