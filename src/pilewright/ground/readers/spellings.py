"""A hole's name as another party spells it: a laboratory's bh01 is the driller's BH-1."""

import re
from collections import defaultdict
from collections.abc import Iterable

from pilewright.errors import Note

_PART = re.compile(r"[^\W\d_]+|\d+")


def respellings(names: Iterable[str], listed: Iterable[str]) -> dict[str, str]:
    """For each name that is not listed, the listed hole that it must mean, if there is just one.

    Letter case, punctuation and the zeros before a number may differ. BH1.1 is never BH11.
    """
    alike = defaultdict(set)
    for name in listed:
        alike[_parts(name)].add(name)
    meant = {name: alike[_parts(name)] for name in names if _parts(name)}
    return {
        name: min(holes) for name, holes in meant.items() if len(holes) == 1 and name not in holes
    }


def respelt_note(name: str, meant: str) -> Note:
    return Note("hole_respelt", f"The rows of {name!r} are taken to be of {meant!r}.", "hole")


def _parts(name: str) -> tuple[str, ...]:
    return tuple(part.lstrip("0") for part in _PART.findall(name.casefold()))
