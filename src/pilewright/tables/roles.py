"""Take a new table's columns for a target, a group, a label, inputs and others, and say why."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pilewright.errors import Faults, InputError, Note
from pilewright.inputs.error_cells import is_error
from pilewright.inputs.sheets import Sheet, read_sheets, sheets_named
from pilewright.inputs.tables import parse_sheet, sheets_with
from pilewright.tables.headers import (
    cell_texts,
    find_header,
    headed,
    is_numeric,
    listed_names,
    unfit_headers,
)
from pilewright.tables.layout import ID, Layout, number_column, text_column
from pilewright.tables.leakage import leaks, suspects
from pilewright.tables.non_inputs import A_LABEL, MOST_LEVELS, duplicates, why_no_input

_MOST_INPUTS, _MOST_ASKED_LEVELS = 90, 10 * MOST_LEVELS


@dataclass(frozen=True)
class Role:
    """What a column was taken for, with the reason or what it holds."""

    column: str
    role: str
    detail: str


@dataclass(frozen=True)
class Wishes:
    """The columns that a user names. With no `inputs`, every likely column is one."""

    target: str
    group: str | None = None
    inputs: Sequence[str] = ()
    categories: Sequence[str] = ()
    sheets: Sequence[str] = ()
    """By default, every sheet that has the target."""


def infer(file: Path, wishes: Wishes) -> tuple[Layout, list[Role], list[Sheet]]:
    """A file's layout, each column's role in it, and its sheets."""
    named = dict.fromkeys([wishes.target, *filter(None, [wishes.group]), *wishes.inputs])
    probes = tuple(number_column(name, required=name == wishes.target) for name in named)
    chosen = sheets_named(read_sheets(file, probes), wishes.sheets)
    with_target = sheets_with(chosen, probes)
    sheets = [headed(sheet) for sheet in with_target]
    texts, unfit = cell_texts(sheets), unfit_headers(sheets)

    def headers_of(names: Sequence[str]) -> list[str]:
        listed = (part for name in names for part in listed_names(name, texts))
        return [find_header(name, texts, file) for name in listed]

    target = find_header(wishes.target, texts, file)
    group = find_header(wishes.group, texts, file) if wishes.group else None
    asked, classes = headers_of(wishes.inputs), headers_of(wishes.categories)
    if clash := {target, group} & {*asked, *classes} or {target} & {group}:
        raise InputError(f"The column {clash.pop()!r} has two roles; give it one.")
    for name in unfit.keys() & {target, group, *asked, *classes}:
        raise InputError(f"{file}: {name[:100]!r} cannot be used, as {unfit[name]}; rename it.")

    free = [name for name in texts if name not in (target, group, *unfit)]
    numeric = [name for name in free if name not in classes and is_numeric(texts[name])]
    doubts = {name: why_no_input(name, texts, name in numeric, group) for name in free}
    doubts |= dict.fromkeys(classes, "")
    label = _label([name for name in free if name not in asked], doubts, texts, group)
    wanted = [n for n in free if n != label and (n in asked if asked else not doubts[n])]
    _require_modest(wanted, numeric, texts)

    values, faults = _read(sheets, [*wanted, target], {*numeric, target})
    values = values[values[target] > 0]
    unsound = _unsound(values[wanted], values[target])
    used = [name for name in wanted if asked or name not in unsound]
    _refuse_faults(faults, used, target)
    doubts |= {name: f"it {why}" for name, why in suspects(values[used], values[target]).items()}
    doubts |= unsound
    if not any(texts[name].nunique() > 1 for name in used):
        reasons = "; ".join(f"{name}: {doubts[name] or 'constant'}" for name in free)
        raise InputError(
            f"No column of {file} looks like an input ({reasons}); name some with --inputs."
        )

    roles = {name: ("not used", doubts[name] or "not among --inputs") for name in free}
    roles |= {name: ("not used", f"{why}; rename it to use it") for name, why in unfit.items()}
    roles[target] = "target", _holds(values[target])
    if group:
        roles[group] = (
            "group",
            f"{texts[group].str.casefold().nunique():,} groups, each held out whole",
        )
    if label:
        roles[label] = "label", "names the tests, and is no input"
    for name in used:
        warning = f"; WARNING: {doubts[name]}" if doubts[name] else ""
        roles[name] = "number" if name in numeric else "category", _holds(values[name]) + warning
    layout = Layout(
        target,
        group,
        label,
        numbers=[name for name in used if name in numeric],
        categories=[name for name in used if name not in numeric],
        others=[name for name in free if name not in (*used, label)],
    )
    without_target = [sheet for sheet in chosen if sheet not in with_target]
    return layout, [Role(name, *roles[name]) for name in texts], sheets + without_target


def _label(
    names: Sequence[str], doubts: dict[str, str], texts: pd.DataFrame, group: str | None
) -> str | None:
    """The column that names the tests: of those that look like labels, the first that is sound."""
    if ID in (group, *names):
        return None if group == ID else ID
    labels = (name for name in names if doubts[name] == A_LABEL)
    filled = (name for name in labels if (texts[name] != "").mean() > 0.5)
    return next((name for name in filled if not texts[name].map(is_error).any()), None)


def _read(
    sheets: Sequence[Sheet], names: Sequence[str], numeric: Collection[str]
) -> tuple[pd.DataFrame, list[Note]]:
    """Some columns' values, which are blank where they have a fault, and those faults."""
    columns = tuple((number_column if name in numeric else text_column)(name) for name in names)
    tables = [parse_sheet(sheet, columns) for sheet in sheets]
    values = pd.concat([pd.DataFrame(table.values) for table in tables], ignore_index=True)
    return values, [fault for table in tables for fault in table.faults]


def _unsound(inputs: pd.DataFrame, target: pd.Series) -> dict[str, str]:
    """The inputs that give the target away or repeat another, each with the reason."""
    found = {name: f"it {why}" for name, why in leaks(inputs, target).items()}
    numbers = inputs.drop(columns=list(found)).select_dtypes("number")
    for name, kept in duplicates(numbers).items():
        found[name] = f"it is a duplicate of {kept}: the same quantity"
    return found


def _refuse_faults(faults: Sequence[Note], inputs: Collection[str], target: str) -> None:
    """Raise the faults of the columns that are used."""
    own = Faults(fault for fault in faults if fault.field in ("", target, *inputs))
    if odd := next((fault.field for fault in own if fault.field in inputs), None):
        remedy = "name it with --categories; if it is no input, name the others with --inputs"
        own.append(Note("categories", f"If {odd} holds classes, {remedy}."))
    own.check()


def _require_modest(inputs: Sequence[str], numeric: Sequence[str], texts: pd.DataFrame) -> None:
    if len(inputs) > _MOST_INPUTS:
        raise InputError(
            f"There are {len(inputs)} inputs, and the limit is {_MOST_INPUTS}; name "
            "some with --inputs."
        )
    for name in inputs:
        if (
            name not in numeric
            and (kinds := texts[name].str.casefold().nunique()) > _MOST_ASKED_LEVELS
        ):
            raise InputError(
                f"{name} has {kinds:,} categories, and the limit is {_MOST_ASKED_LEVELS}."
            )


def _holds(values: pd.Series) -> str:
    if pd.api.types.is_numeric_dtype(values):
        return f"{values.min():.4g} to {values.max():.4g}"
    levels = [each or "blank" for each in values.groupby(values.str.casefold()).first()]
    return ", ".join(levels[:6]) + (f" and {len(levels) - 6} more" if levels[6:] else "")
