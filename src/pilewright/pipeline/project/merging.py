"""Three-way merge of two versions of `data/`: table by table, and within one, test by test."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pilewright.errors import InputError, Note
from pilewright.pipeline.project.data_versions import Contents
from pilewright.pipeline.project.pointer import Listing, by_table


@dataclass
class Merge:
    """`files` holds all but the `clashes`: tables that the two sides changed in opposed ways."""

    files: Listing = field(default_factory=dict)
    clashes: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def merge(
    contents: Contents, base: Listing, ours: Listing, theirs: Listing, unsure: Collection[str] = ()
) -> Merge:
    """Take each side's changes. Of two new tables with one name, ours gets a number.

    Our tables in `unsure` may instead be edits of theirs, so they clash.
    """
    sides, result = [by_table(files) for files in (base, ours, theirs)], Merge()
    for name in sorted(set().union(*sides)):
        was, our, their = (side.get(name, {}) for side in sides)
        if our in (was, their):
            result.files |= their
        elif their == was:
            result.files |= our
        elif our.get(name) == their.get(name):
            result.files |= our | their
        elif name not in was and name not in unsure and name in our and name in their:
            renamed = _rename(name, our, [*ours, *theirs, *result.files])
            result.files |= their | renamed
            text = f"Two new tables were named data/{name}; one is now data/{next(iter(renamed))}."
            result.notes.append(Note("renamed", text, file=name))
        elif (merged := _merge_tests(contents, name, was, our, their)) is not None:
            result.files |= merged
        else:
            result.clashes.append(name)
    return result


def _rename(name: str, files: Listing, taken: list[str]) -> Listing:
    from pilewright.pipeline.project.tables import free_name  # pandas is slow to import

    old, new = (str(PurePosixPath(each).with_suffix("")) for each in (name, free_name(name, taken)))
    return {new + file.removeprefix(old): files[file] for file in sorted(files, key=name.__ne__)}


def _merge_tests(contents: Contents, name: str, *sides: Listing) -> Listing | None:
    """The table with both sides' changes, unless they changed one test differently."""
    from pilewright.pipeline.project.tables import keep_tests, read_stored, split

    if not name.endswith(".csv") or name not in sides[0]:
        return None
    try:
        tables = [read_stored(contents, name, side) if name in side else None for side in sides]
    except InputError:
        return None
    base, ours, theirs = (split(table.checked) if table else {} for table in tables)
    tests = []
    for label in base | ours | theirs:
        was, our, their = (
            side[label].code if label in side else "" for side in (base, ours, theirs)
        )
        if len({was, our, their}) == 3:
            return None
        if test := (theirs if our == was else ours).get(label):
            tests.append(test)
    return keep_tests(contents, name, tests, [table for table in tables if table][-1].about)
