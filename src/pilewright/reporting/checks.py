"""Verdicts and sizes in words, for piles and anchors alike."""

from pilewright.reporting import answers
from pilewright.reporting.quantities import BLANK, number, quantity, titled
from pilewright.studies.design import Design, Result
from pilewright.studies.sections import Table

GOVERNS = {
    "learned": "the learned capacity governs",
    "published": "the published method governs",
    "site tests": "the site's tests govern",
}
_STEPS_SHOWN = 12


def size_m(case: Result, noun: str) -> float:
    """A case's length or depth. If it was sized and none passed, that is the best one."""
    return (
        case[f"{noun}_m"]
        if case.has(f"{noun}_m")
        else case.values.get(f"best_{noun}_m", float("nan"))
    )


def banner(case: Result, units: str) -> tuple[str, str] | None:
    """A case's verdict as a style and a sentence, if it was checked."""
    if not case.has("verdict") and not case.has("verdict_note"):
        return None
    said = [case["verdict"].upper() or "NO VERDICT"]
    for noun in ("length", "depth"):
        if "sizing_note" in case.values and case.has(f"{noun}_m"):
            said.append(
                f"the least {noun} that passes is "
                f"{quantity(case[f'{noun}_m'], 'length_m', units, figures=4)}"
            )
    said += [f"utilisation {utilisation(case)}"] if case.has("utilisation") else []
    text = " ".join(
        [
            f"{said[0]}{': ' if said[1:] else ''}{'; '.join(said[1:])}.",
            case["verdict_note"],
            case.values.get("sizing_note", ""),
        ]
    )
    qualified = case["verdict_note"] or case["range_status"] == "extrapolated"
    return "qualified" if case["verdict"] != "fail" and qualified else case["verdict"], " ".join(
        text.split()
    )


def utilisation(case: Result) -> str:
    """To two places, but never rounded down to 1 from above it."""
    value = case["utilisation"]
    return f"{max(value, 1.01) if value > 1 else value:.2f}" if case.has("utilisation") else BLANK


def with_verdicts(table: Table, design: Design, units: str) -> Table:
    """A table with a line for each case, with any verdicts after the names."""
    if "verdict" not in design.table:
        return table
    nouns = [noun for noun in ("length", "depth") if f"best_{noun}_m" in design.table]
    header = [
        *(titled(noun.capitalize(), "length_m", units) for noun in nouns),
        "Verdict",
        "Utilisation",
    ]
    rows = [
        [
            row[0],
            *(number(case[f"{noun}_m"], "length_m", units, figures=4) for noun in nouns),
            case["verdict"].upper() or BLANK,
            utilisation(case),
            *row[1:],
        ]
        for row, case in zip(table.rows, design, strict=True)
    ]
    return Table(table.caption, [table.header[0], *header, *table.header[1:]], rows)


def by_size(design: Design, case: Result, units: str) -> list[Table]:
    """A table of a sized case at a dozen of the sizes that were tried, and at the one chosen."""
    if design.by_size is None or case.row not in design.by_size.index:
        return []
    scan, size = design.by_size.loc[[case.row]], design.by_size.columns[0]
    every = max(len(scan) // _STEPS_SHOWN // 5 * 5, 5)
    steps = (scan[size] / case["step_m"]).round()
    scan = scan[(steps % every == 0) | (scan[size] == case.values.get(f"best_{size}"))]
    labels = {
        size: size.removesuffix("_m").capitalize(),
        "capacity_10pct_kn": "Ultimate",
        "uplift_capacity_kn": "Ultimate",
        "classical_10pct_kn": "Published",
        "classical_capacity_kn": "Published",
        "allowable_kn": "Allowable",
    }
    shown = [column for column in labels if column in scan]
    rows = [
        [
            *(number(row[c], c, units, figures=4 if c == size else 3) for c in shown),
            row["verdict"].upper(),
        ]
        for row in scan.to_dict("records")
    ]
    header = [*(titled(labels[column], column, units) for column in shown), "Verdict"]
    return [
        Table(
            f"{answers.name(case)} at other sizes" if len(design) > 1 else "At other sizes",
            header,
            rows,
        )
    ]
