"""An anchor design as tables of text, for the terminal and the sheet."""

from pilewright.anchors.design import BESIDE_LABEL, AnchorDesign
from pilewright.reporting import answers, checks
from pilewright.reporting.quantities import INTERVAL, interval, number, quantity, titled, width
from pilewright.studies.design import Design, Result
from pilewright.studies.sections import Table

CAPACITY = "uplift_capacity_kn"
_INPUTS = {
    "helix_count": "Helices",
    "helix_diameter_m": "Helix diameter, D",
    "spacing_ratio": "Spacing, S/D",
    "embedment_ratio": "Lowest helix, H/D",
    "relative_density_pct": "Relative density",
    "unit_weight_kn_m3": "Effective unit weight",
    "phi_cv_deg": "Friction angle, φcv",
}
_SCHEDULED = (CAPACITY, "mobilisation_mm")
_RESULTS = {
    CAPACITY: "Ultimate uplift capacity",
    "mobilisation_mm": "Mobilisation distance",
    "mobilisation_ratio": "Mobilisation distance over D",
}


def title(anchor: Result, units: str) -> str:
    diameter_m = anchor["helix_diameter_m"]
    return (
        f"{anchor.values.get('test_id') or 'Helical anchor'}: {anchor['helix_count']:.0f} × "
        f"{width(diameter_m, units)} helix, "
        f"{quantity(anchor['embedment_ratio'] * diameter_m, 'depth_m', units)} deep in "
        f"{'submerged' if anchor['submerged'] else 'dry'} sand"
    )


def inputs(anchor: Result, units: str) -> Table:
    rows = [
        [
            label,
            width(anchor[column], units)
            if column == "helix_diameter_m"
            else quantity(anchor[column], column, units),
        ]
        for column, label in _INPUTS.items()
    ]
    return Table("Inputs", ["Input", "Value"], rows)


def results(design: Design, anchor: Result, units: str) -> Table:
    rows = [
        [label, quantity(anchor[column], column, units), interval(anchor, column, units)]
        for column, label in _RESULTS.items()
    ]
    classical = quantity(anchor["classical_capacity_kn"], CAPACITY, units)
    rows.append([f"Classical ultimate capacity ({BESIDE_LABEL})", classical, ""])
    rows += loads(design, anchor, units)
    return Table(title(anchor, units), ["Result", "Value", INTERVAL], rows)


def loads(design: Design, anchor: Result, units: str) -> list[list[str]]:
    """The rows of the allowable and the working load, if it has them."""
    limits = checks.limits(design, anchor, units)
    rows = [[f"{name}: {basis}", value, ""] for name, value, basis in limits]
    if anchor.has("working_load_kn"):
        rows.append(["Working load", quantity(anchor["working_load_kn"], CAPACITY, units), ""])
    return rows


def schedule(design: AnchorDesign, units: str) -> Table:
    """A table with one line for each anchor."""
    header = [
        *("Anchor", titled("Ultimate", CAPACITY, units), INTERVAL),
        *(titled("Classical", CAPACITY, units), titled("Mobilisation", "mobilisation_mm", units)),
        *(INTERVAL, "Range"),
    ]
    rows = []
    for anchor in design:
        cells = [(number(anchor[c], c, units), interval(anchor, c, units)) for c in _SCHEDULED]
        classical = number(anchor["classical_capacity_kn"], CAPACITY, units)
        rows.append([answers.name(anchor), *cells[0], classical, *cells[1], anchor["range_status"]])
    return checks.with_verdicts(
        Table("Uplift capacity, with no factor applied", header, rows), design, units
    )


def tables(design: AnchorDesign, units: str) -> list[Table]:
    if len(design) > 1:
        return [schedule(design, units)]
    [anchor] = design
    return (
        [
            results(design, anchor, units),
            *checks.by_size(design, anchor, units),
            inputs(anchor, units),
        ]
        if anchor.has(CAPACITY)
        else []
    )


def remarks(design: AnchorDesign) -> list[str]:
    return answers.remarks(design, lambda anchor: anchor.notes["notes"])
