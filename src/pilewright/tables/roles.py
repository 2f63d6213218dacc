"""Take a new table's columns for a target, a group, a label, inputs and others, and say why."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from pilewright.errors import Faults, InputError, Note
from pilewright.inputs.cells import BLANKS, as_text
from pilewright.inputs.columns import is_remark
from pilewright.inputs.error_cells import is_error
from pilewright.inputs.sheets import Sheet, read_sheets
from pilewright.inputs.tables import parse_sheet, sheets_with
from pilewright.inputs.units import is_unit, split_unit, squash, words
from pilewright.tables.giveaways import giveaways, suspects
from pilewright.tables.layout import ID, Layout, number_column, text_column

_MOST_LEVELS, _MOST_INPUTS = 30, 90
_LOOKS_NUMERIC = re.compile(
    r"[<>~≈(]?\s*[-+−–]?[\d.,' ]*\d[\d.,' ]*([eE][-+]?\d+)?[-)]?\s*(?P<unit>[^\d\s/:-].*)?"
)
_LABEL = re.compile("id|no|nr|num|number|name|label|code|index|row|serial|unnamed|key")
_THING = re.compile("test|case|specimen|sample|pile|anchor|footing|nail|run|record|of|[0-9]+")
_ORIGIN = re.compile("site|source|ref(erence)?|project|location|study|authors?|paper|lab")
_DATE = re.compile("date|year|timestamp|lat|lon")
_COORDINATE = re.compile("easting|northing|latitude|longitude")
_COMPARISON = re.compile("bias|error|residual")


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


def infer(file: Path, wishes: Wishes) -> tuple[Layout, list[Role], list[Sheet]]:
    """A file's layout, each column's role in it, and the sheets that hold the tests."""
    named = [wishes.target, *filter(None, [wishes.group]), *wishes.inputs]
    probes = tuple(
        number_column(name, required=name == wishes.target) for name in dict.fromkeys(named)
    )
    sheets = [_headed(sheet) for sheet in sheets_with(read_sheets(file, probes), probes)]
    texts = _texts(sheets)
    target, group = (name and _find(name, texts, file) for name in (wishes.target, wishes.group))
    assert target
    asked, classes = (
        [_find(part, texts, file) for name in names for part in _parts(name, texts)]
        for names in (wishes.inputs, wishes.categories)
    )
    if clash := {target, group} & {*asked, *classes} or {target} & {group}:
        raise InputError(f"The column {clash.pop()!r} has two roles; give it one.")

    free = [name for name in texts if name not in (target, group)]
    numeric = [name for name in free if name not in classes and _is_numeric(texts[name])]
    doubts = {name: _doubt(name, texts, name in numeric, group) for name in free}
    labels = [name for name in free if doubts[name] == "a label" and name not in asked]
    label = None if group == ID else ID if ID in free else next(iter(labels), None)
    wanted = [
        n for n in free if n != label and (n in asked if asked else not doubts[n] or n in classes)
    ]
    _require_modest(wanted, numeric, texts)

    columns = tuple(
        (number_column if n in (*numeric, target) else text_column)(n) for n in (*wanted, target)
    )
    tables = [parse_sheet(sheet, columns) for sheet in sheets]
    faults = Faults(fault for table in tables for fault in table.faults)
    if odd := next((fault.field for fault in faults if fault.field in wanted), None):
        faults.append(Note("categories", f"If {odd} holds classes, name it with --categories."))
    faults.check()
    values = pd.concat([table.frame() for table in tables], ignore_index=True)
    values = values[values[target] > 0]
    leaks = giveaways(values[wanted], values[target])
    doubts |= {name: f"it {why}" for name, why in leaks.items()}
    used = [name for name in wanted if asked or name not in leaks]
    doubts |= {name: f"it {why}" for name, why in suspects(values[used], values[target]).items()}
    others = [name for name in free if name not in (*used, label)]

    roles = {target: ("target", _holds(values[target]))}
    roles |= (
        {group: ("group", f"{texts[group].str.casefold().nunique():,} groups, each held out whole")}
        if group
        else {}
    )
    roles |= {label: ("label", "names the tests, and is no input")} if label else {}
    roles |= {name: ("not used", doubts[name] or "not among --inputs") for name in others}
    for name in used:
        warning = f"; WARNING: {doubts[name]}" if doubts[name] and name not in classes else ""
        roles[name] = "number" if name in numeric else "category", _holds(values[name]) + warning
    if not any(texts[name].nunique() > 1 for name in used):
        reasons = "; ".join(f"{name}: {doubts[name] or 'constant'}" for name in free)
        raise InputError(
            f"No column of {file} looks like an input ({reasons}); name some with --inputs."
        )
    layout = Layout(
        target,
        group,
        label,
        [n for n in used if n in numeric],
        [n for n in used if n not in numeric],
        others,
    )
    return layout, [Role(name, *roles[name]) for name in texts], sheets


def _headed(sheet: Sheet) -> Sheet:
    """A sheet with a plain name for each column, into which any row of units is taken."""
    header, rows = list(map(as_text, sheet.header)), dict(sheet.rows)
    first = [as_text(cell).strip("()[]") for cell in rows[min(rows)]] if rows else []
    if any(map(is_unit, filter(None, first))) and not any(
        each[:1].isdigit() and not is_unit(each) for each in first
    ):
        del rows[min(rows)]
        units = [*first, *[""] * len(header)]
        header = [
            f"{name} ({unit})" if squash(unit) and not name.endswith(f"({unit})") else name
            for name, unit in zip(header, units, strict=False)
        ]
    filled = {
        at
        for row in rows.values()
        for at, cell in enumerate(row[: len(header)])
        if not header[at] and str(cell).strip()
    }
    header = [f"Unnamed {at + 1}" if at in filled else name for at, name in enumerate(header)]
    for name in filter(None, header):
        if header.count(name) > 1 or "${" in name or name == "???" or len(name) > 100:
            raise InputError(
                f"{sheet.place}: the header {name[:100]!r} is there twice, is too "
                f"long or holds '${{'; rename it."
            )
    if not rows:
        raise InputError(f"{sheet.place} has no rows under its header in row {sheet.header_row}.")
    return replace(sheet, header=header, rows=rows)


def _texts(sheets: Sequence[Sheet]) -> pd.DataFrame:
    """Every cell as text."""
    parts = []
    for sheet in sheets:
        cells = pd.DataFrame(list(sheet.rows.values()), dtype=object).reindex(
            columns=range(len(sheet.header))
        )
        parts.append(cells.set_axis(sheet.header, axis=1).drop(columns="", errors="ignore"))
    cells = pd.concat(parts, ignore_index=True).fillna("")
    return cells.map(lambda cell: cell.strip() if isinstance(cell, str) else as_text(cell)).astype(
        "str"
    )


def _parts(names: str, texts: pd.DataFrame) -> list[str]:
    """One option may list several columns, with commas."""
    return (
        [names]
        if names in texts
        else [part.strip() for part in re.split(r",(?![^(]*\))", names) if part.strip()]
    )


def _find(name: str, texts: pd.DataFrame, file: Path) -> str:
    """The header that a user means, whatever its case, and with or without its unit."""
    for spelt in (
        str,
        squash,
        lambda header: squash(re.sub(r"[(\uff08\[].*", "", split_unit(header)[0])),
    ):
        found = [
            header
            for header in texts
            if spelt(header) in (name, squash(name)) and (spelt is not str or header == name)
        ]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"{name!r} could be {' or '.join(map(repr, found))}; give one in full."
            )
    raise InputError(f"{file} has no column {name!r}; its columns are: {', '.join(texts)}.")


def _given(texts: pd.Series) -> pd.Series:
    return texts[~texts.str.casefold().isin(BLANKS)]


def _is_numeric(texts: pd.Series) -> bool:
    """Whether most cells are numbers. The others are then faults, and not categories."""

    def is_number(text: str) -> bool:
        found = _LOOKS_NUMERIC.fullmatch(text)
        return is_error(text) or bool(found and (not found["unit"] or is_unit(found["unit"])))

    given = _given(texts)
    return bool(len(given)) and given.iloc[:: len(given) // 2000 + 1].map(is_number).mean() > 0.5


def _doubt(name: str, texts: pd.DataFrame, numeric: bool, group: str | None) -> str:
    """Why a column is no input unless it is asked for, if there is a reason.

    A constant is an input, so that a case which differs from it is outside the tested range.
    """
    given = _given(texts[name]) if numeric else texts[name].str.casefold()
    kinds, said = given.nunique(), words(name)

    def says(word: re.Pattern) -> bool:
        return any(map(word.fullmatch, said))

    def says_only(*allowed: re.Pattern) -> bool:
        return all(any(each.fullmatch(word) for each in allowed) for word in said)

    if is_remark(name):
        return "a remark"
    if says(_ORIGIN) and says_only(_ORIGIN, _LABEL, _THING):
        return "it says where a test is from" + ("" if group else ", so it may be the --group")
    if says(_COORDINATE) or (says(_DATE) and says_only(_DATE, _THING)):
        return "it says where or when a test was made"
    if kinds < 2 and (given != "").sum() <= 0.5 * len(texts):
        return "it is mostly blank"
    if numeric and says(_COMPARISON) and says_only(_COMPARISON, re.compile("model|pred.*|pct|.")):
        return "it sets a prediction against the measurement"
    if numeric:  # "Plasticity index" is no label, and nor is an ID of 0.65.
        values = pd.to_numeric(given, errors="coerce").sort_values().to_numpy()
        whole, distinct = bool((values % 1 == 0).all()), kinds == len(texts)
        counts = distinct and (np.diff(values) == 1).all()
        named = says_only(_LABEL, _THING) and (whole or says(_THING))
        named = named or (whole and ("id" in said or (distinct and says(re.compile("n[or]|code")))))
    else:
        counts, named = kinds > 0.5 * len(texts), says_only(_LABEL, _THING) or "id" in said
    if not split_unit(name)[1] and (counts or (named and (kinds > 5 or says(_LABEL)))):
        return "a label"
    if not numeric and kinds > min(_MOST_LEVELS, 0.5 * len(texts)):
        return f"it has {kinds:,} different texts, which is too many for a category"
    if group and not numeric and texts[group].groupby(given).nunique().max() == 1:
        return f"each of its values is in one {group} alone"
    return ""


def _require_modest(inputs: Sequence[str], numeric: Sequence[str], texts: pd.DataFrame) -> None:
    if len(inputs) > _MOST_INPUTS:
        raise InputError(
            f"There are {len(inputs)} inputs, and the limit is {_MOST_INPUTS}; name "
            "some with --inputs."
        )
    for name in inputs:
        if (
            name not in numeric
            and (kinds := texts[name].str.casefold().nunique()) > 10 * _MOST_LEVELS
        ):
            raise InputError(
                f"{name} has {kinds:,} categories, and the limit is {10 * _MOST_LEVELS}."
            )


def _holds(values: pd.Series) -> str:
    if pd.api.types.is_numeric_dtype(values):
        return f"{values.min():.4g} to {values.max():.4g}"
    levels = [each or "blank" for each in values.groupby(values.str.casefold()).first()]
    return ", ".join(levels[:6]) + (f" and {len(levels) - 6} more" if levels[6:] else "")
