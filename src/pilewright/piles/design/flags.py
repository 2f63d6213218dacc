"""Warnings about the ground at a pile."""

from itertools import groupby

from pilewright.errors import Note
from pilewright.ground.descriptions import CHALK, MADE_GROUND, PEAT, ROCK, WEAK
from pilewright.ground.logs import Hole, list_names
from pilewright.ground.profile import LONGEST_GAP_M, ContinuedHole, profile
from pilewright.ground.slices import Profile, Slice
from pilewright.ground.soil import is_fine
from pilewright.piles.data.ground import Ground, base_zone, hole_means

_THICK_M = 1.0
_SOFT_BLOWS = 4


def ground_flags(ground: Ground, by_layer: bool) -> tuple[Note, ...]:
    """Notes on how a pile's hole was chosen, then warnings about each hole that was used.

    Layering is no cause for a warning if the model works `by_layer`.
    """
    notes = []
    if len(compared := (*ground.usable, *ground.short)) > 1:
        choice = "The soil is the mean" if ground.pooled else f"{ground.hole} is the weakest"
        notes.append(Note("hole_chosen", f"{choice} of {list_names(compared)}.", "hole"))
    for hole in ground.holes:
        if isinstance(hole, ContinuedHole):
            text = (
                f"{hole.name} lacks the depth or the tests for this pile. Its last soil is taken "
                f"to go on for {LONGEST_GAP_M:g} m, and the rest is from {hole.deeper.name}."
            )
            notes.append(Note("hole_continued", text, "hole"))
    for hole in ground.holes:
        name = f"{hole.name}: " if ground.pooled else ""
        warnings = _warnings(hole, ground.diameter_m, ground.length_m).items()
        notes += [Note(code, name + text) for code, text in warnings if text]
    if by_layer:
        notes = [note for note in notes if note.code != "strong_layering"]
    return tuple(notes)


def _warnings(hole: Hole, diameter_m: float, length_m: float) -> dict[str, str]:
    """The text of each warning by its code, or "" where it does not apply."""
    shaft, zone = profile(hole).between(0, length_m), base_zone(profile(hole), diameter_m, length_m)
    below = profile(hole).between(length_m, length_m + 5 * diameter_m)
    refusal = "The blow counts include a refusal, which one cobble can cause."
    return {
        "no_friction": _frictionless(shaft),
        "strong_layering": _layering(shaft.bearing),
        "under_the_tip": _weaker_below(below, hole_means(hole, diameter_m, length_m)["n_base"]),
        "downdrag": _downdrag(shaft),
        "log_ends": _unseen_below(below, 5 * diameter_m),
        "spt_refusal": refusal if any(s.refusal for s in shaft.bearing + zone.bearing) else "",
    }


def _frictionless(shaft: Profile) -> str:
    parts = [f"{kind} from {top:.2f} to {base:.2f} m" for kind, top, base in shaft.frictionless()]
    return f"No friction is taken in {', nor in '.join(parts)}." if parts else ""


def _is_fine(each: Slice) -> bool:
    return is_fine(each.layer.soil)


def _layering(shaft: Profile) -> str:
    """A warning of layers or halves that differ threefold in N, or of mixed fine and coarse."""
    middle_m = (shaft[0].top_m + shaft[-1].base_m) / 2
    parts = [Profile(run) for _, run in groupby(shaft, lambda each: each.layer)]
    parts += [shaft.between(0, middle_m), shaft.between(middle_m, shaft[-1].base_m)]
    counts = [part.mean_n60 for part in parts if part.thickness_m >= _THICK_M]
    if counts and max(counts) > max(3 * min(counts), min(counts) + 10):
        return (
            f"Strong layering: N60 runs from {min(counts):.0f} to {max(counts):.0f} along the "
            "shaft, and the model sees only the mean."
        )
    fine = shaft.where(_is_fine).thickness_m / shaft.thickness_m
    if 0.25 <= fine <= 0.75:
        return (
            f"Strong layering: {fine:.0%} of the soil that carries friction is clay or silt and "
            "the rest is sand or gravel, and the model sees only the mixture."
        )
    return ""


def _weaker_below(below: Profile, n_base: float) -> str:
    strong = max(n_base, below[0].n60 or 0) if below else n_base
    for each in below:
        where = f"at {each.top_m:.2f} m, within 5 diameters below the tip"
        if each.layer.soil in WEAK:
            return f"Weaker ground: {each.kind} {where}."
        if (n60 := each.likely_n60) is not None and n60 < 0.6 * strong:
            return f"Weaker ground: N60 falls to about {n60:.0f} ({each.layer.soil}) {where}."
    rock = next((each for each in below if each.layer.soil in (ROCK, CHALK)), None)
    return f"There is {rock.kind} at {rock.top_m:.2f} m, close below the tip." if rock else ""


def _downdrag(shaft: Profile) -> str:
    """A warning of peat, or a metre of fill or soft fine soil, that may settle around the pile."""
    found = {
        PEAT: shaft.where(lambda each: each.layer.soil == PEAT).thickness_m,
        MADE_GROUND: shaft.where(lambda each: each.layer.soil == MADE_GROUND).thickness_m,
        "soft clay or silt": shaft.where(_is_soft).thickness_m,
    }
    parts = [
        f"{metres:.1f} m of {kind}"
        for kind, metres in found.items()
        if metres >= _THICK_M or (metres and kind == PEAT)
    ]
    listed = " and ".join(parts)
    return f"Possible downdrag from {listed}: no negative friction is allowed for." if parts else ""


def _is_soft(each: Slice) -> bool:
    return _is_fine(each) and each.likely_n60 is not None and each.likely_n60 <= _SOFT_BLOWS


def _unseen_below(below: Profile, wanted_m: float) -> str:
    known_m = below.where(lambda each: each.n60 is not None or each.kind == ROCK).thickness_m
    if known_m > wanted_m - 0.005:
        return ""
    return (
        f"The log ends, or has no test, close below the tip: it covers {known_m:.2f} m of the "
        f"{wanted_m:.2f} m (5 diameters) there."
    )
