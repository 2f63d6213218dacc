"""What a fitted pile model says about its answers, and about itself. It changes no number."""

import numpy as np

from pilewright.errors import Note
from pilewright.inputs.notes import measured
from pilewright.piles.data.piles import NO_SOIL, Piles
from pilewright.piles.fitted.calibration import LEAST_SITES, Calibration
from pilewright.piles.fitted.capacity import LEAST_PILES
from pilewright.piles.fitted.tested_range import PileRange
from pilewright.piles.fitted.update.constants import LIKE
from pilewright.piles.fitted.update.site import Evidence, Update
from pilewright.piles.fitted.update.tested import at_tenth, read_grid
from pilewright.piles.models.failure import CRITERIA

NO_WETNESS = Note(
    "no_wetness", "The tests cannot tell wet from dry boring, so the model gives it no effect."
)
NO_PLASTICITY = Note(
    "no_plasticity", "The tests do not differ in plasticity, so the model gives it no effect."
)
_FINES = Note(
    "unusual_fines", "No tested pile of this installation stood in soil with these fines."
)
_WIDENED = Note(
    "converted_from_cone",
    "Few tests of this installation, if any, had this kind of ground data (cone or SPT), so the "
    "interval and any resistance factor allow for more scatter.",
)
_FEW_SITES = Note(
    "few_sites",
    f"Fewer than {LEAST_SITES} sites were tested, so the interval is only a rough guide.",
)
_OWN_TEST = Note("own_test", "Updated from this pile's own load test.")
_SITE_TESTS = Note("site_tests", "Updated from load tests on other piles of the site.")
_UNLIKE_TESTS = Note(
    "unlike_tests", "Updated only in part: the tested piles differ in type, size or ground."
)
_SHORT = 0.75
_NOT_UPDATED = Note("not_updated", "Not updated: no load test is of this installation.")


def training_notes(
    piles: Piles, known: PileRange, calibration: Calibration
) -> dict[Note, np.ndarray]:
    """Notes on what the training tests cannot tell, each with a mask of the piles concerned."""
    wet_or_dry = np.isin(piles.installation, ("bored_wet", "bored_dry"))
    return {
        NO_WETNESS: wet_or_dry & (not known.wetness_varied),
        NO_PLASTICITY: (piles.soil.high_plasticity > 0) & (not known.plasticity_varied),
        _FINES: known.unusual_fines(piles),
        _WIDENED: calibration.borrows(piles, known),
        _FEW_SITES: np.full(len(piles), calibration.sites < LEAST_SITES),
    }


def update_notes(update: Update, evidence: Evidence) -> dict[Note, np.ndarray]:
    """Warnings of tests that failed or fell short, then what each pile was updated from."""
    tested, marked = update.tested, {}
    predicted_kn = np.exp(read_grid(tested.predicted, np.arange(len(tested.piles)), tested.last_mm))
    short = (tested.last_kn < _SHORT * predicted_kn) & (tested.piles.soil.n_origin != NO_SOIL)
    for test in update.governing:
        marked[_failure(update, test)] = evidence.likeness[:, test] > LIKE / 10
        short[test] = False
    if short.any():
        shares = tested.last_kn[short] / predicted_kn[short]
        text = (
            f"Load tests fell short of the prediction: {short.sum()} of {len(short)}, the weakest "
            f"with {shares.min():.0%} of the load that was expected at its settlement."
        )
        marked[Note("weak_tests", text)] = evidence.likeness[:, short].max(axis=1) > LIKE / 10
    own, like = evidence.own >= 0, evidence.trust == 1
    return marked | {
        _OWN_TEST: own,
        _SITE_TESTS: like & ~own,
        _UNLIKE_TESTS: evidence.informed & ~like,
        _NOT_UPDATED: ~evidence.informed,
    }


def _failure(update: Update, test: int) -> Note:
    piles, capacity_kn = update.tested.piles, update.capacity_kn[test]
    predicted_kn = np.exp(at_tenth(update.tested.predicted, piles)[test])
    below = piles.soil.n_origin[test] != NO_SOIL and capacity_kn < predicted_kn
    return measured(
        "failed_test",
        lambda q: (
            f"{piles.pile_id[test] or 'The tested pile'} FAILED with a capacity of "
            f"{q(capacity_kn, 'kn')}, "
            + (
                f"below the {q(predicted_kn, 'kn')} predicted"
                if below
                else "well below the other tests"
            )
            + ". It governs the piles that are like it."
        ),
    )


def limits(known: PileRange, calibration: Calibration) -> list[str]:
    """Sentences on what any model that is fitted to these tests cannot tell."""
    holds = {NO_WETNESS: not known.wetness_varied, NO_PLASTICITY: not known.plasticity_varied}
    holds[_FEW_SITES] = calibration.sites < LEAST_SITES
    found = [
        "The model covers one pile under steady compression in soil: not "
        "groups, downdrag, chalk or cyclic load. Rock and tension are not learned.",
        "The tests measured only the load on the head, so the shares of shaft and base are "
        "the model's reading of the curve.",
        *(note.text for note in holds if holds[note]),
    ]
    for kind, tested in known.tested.items():
        if tested.from_cone:
            found.append(f"No {kind} pile had an SPT log: N was converted from cone tests.")
        for criterion, label in CRITERIA.items():
            bias = calibration.capacities[criterion].get(kind)
            if not bias or bias.piles < LEAST_PILES:
                found.append(
                    f"Fewer than {LEAST_PILES} {kind} piles reached capacity by {label}, so "
                    "it is extrapolated and has no resistance factor."
                )
    return found
