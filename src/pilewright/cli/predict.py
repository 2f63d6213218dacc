"""`pilewright predict`: answers for a file of cases, or for one case given as options."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pilewright.cli import cases
from pilewright.cli.cases import Text, option
from pilewright.cli.destination import Delivery
from pilewright.cli.output import AsJson, note
from pilewright.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()
predict = typer.Typer(help="Predict an anchor's uplift or a pile's curve.", no_args_is_help=True)
app.add_typer(predict, name="predict")

File = Annotated[Path | None, typer.Argument(help="A table of cases, in place of the options.")]
Out = Annotated[Path | None, typer.Option(help="Write the results as .csv, .json or .xlsx.")]
Sheet = Annotated[Path | None, typer.Option(help="Write a calculation sheet as .html.")]
Model = Annotated[
    str | None,
    typer.Option(
        help="A version, an alias, reference or a folder. By default the champion, if any."
    ),
]
Extrapolate = Annotated[
    bool, typer.Option("--extrapolate", help="Answer outside the tested range too, marked.")
]


@predict.command()
def anchor(
    file: File = None,
    helix_count: Annotated[Text, option("helix_count", "Number of helices.")] = None,
    spacing: Annotated[Text, option("spacing_ratio", "S/D, between several helices.")] = None,
    embedment: Annotated[Text, option("embedment_ratio", "H/D of the lowest helix.")] = None,
    density: Annotated[Text, option("relative_density_pct", "Of the sand.")] = None,
    diameter: Annotated[Text, option("helix_diameter_m", "Such as 0.4 or 16in.")] = None,
    unit_weight: Annotated[Text, option("unit_weight_kn_m3", "Effective unit weight.")] = None,
    submerged: Annotated[
        bool | None, typer.Option("--submerged/--dry", help="In place of a unit weight.")
    ] = None,
    phi_cv: Annotated[Text, option("phi_cv_deg", "Critical state friction angle.")] = None,
    out: Out = None,
    sheet: Sheet = None,
    model: Model = None,
    extrapolate: Extrapolate = False,
    units: cases.Units = "si",
    as_json: AsJson = False,
) -> None:
    """Ultimate uplift capacity and mobilisation distance of helical anchors in sand."""
    import pandas as pd

    from pilewright.anchors import table
    from pilewright.anchors.design import AnchorDesign
    from pilewright.pipeline.registry.models import model_in_use

    delivery = Delivery(units, as_json, out, sheet, [file])
    case = cases.given(
        units,
        helix_count=helix_count,
        spacing_ratio=spacing,
        embedment_ratio=embedment,
        relative_density_pct=density,
        helix_diameter_m=diameter,
        unit_weight_kn_m3=unit_weight,
        submerged=submerged,
        phi_cv_deg=phi_cv,
    )
    _require_one_source(file, case)
    with cases.as_options():
        anchors = table.read_cases(file) if file else table.complete_inputs(pd.DataFrame([case]))
    _note_unused(anchors, {*table.INPUTS, "test_id", "submerged", "assumed_conditions"})
    delivery.anchors(AnchorDesign(model_in_use("anchor", model), anchors, extrapolate))


@predict.command()
def pile(
    file: File = None,
    installation: Annotated[
        Text, option("installation", "driven, bored, bored_dry or bored_wet.")
    ] = None,
    diameter: cases.Diameter = None,
    length: cases.Length = None,
    free_length: cases.FreeLength = None,
    material: cases.Material = None,
    section: cases.Section = None,
    wall_thickness: cases.WallThickness = None,
    flange_width: cases.FlangeWidth = None,
    section_depth: cases.SectionDepth = None,
    section_area: cases.SectionArea = None,
    modulus: cases.Modulus = None,
    axial_rigidity: cases.AxialRigidity = None,
    base_area: Annotated[Text, option("base_area_m2", "By default from the section.")] = None,
    perimeter: Annotated[Text, option("perimeter_m", "By default from the section.")] = None,
    pile_id: Annotated[Text, option("pile_id", "The pile's name, as in its load test.")] = None,
    borehole: Annotated[
        list[Path] | None, typer.Option(help="A log that gives the soil. May be repeated.")
    ] = None,
    hole: Annotated[
        Text, typer.Option(help="A hole's name, or pooled. By default the weakest.")
    ] = None,
    energy_ratio: cases.EnergyRatio = None,
    n_shaft: Annotated[Text, option("n_shaft", "With no log: mean N60 along the shaft.")] = None,
    n_base: Annotated[Text, option("n_base", "With no log: N60 at the base.")] = None,
    soil_class: Annotated[Text, option("soil_class", "With no log: USCS, such as SM.")] = None,
    silt: Annotated[Text, option("silt_fraction", "0 to 1, in place of a class.")] = None,
    clay: Annotated[Text, option("clay_fraction", "0 to 1, in place of a class.")] = None,
    plastic: Annotated[bool, typer.Option("--high-plasticity", help="With the fractions.")] = False,
    settlement: Annotated[Text, option("settlement_mm", "Give only the load at this.")] = None,
    working_load: Annotated[
        Text, option("working_load_kn", "Give the settlement under this.")
    ] = None,
    factor_of_safety: Annotated[
        float | None, typer.Option(help="Give an allowable load: the 10% D capacity over this.")
    ] = None,
    load_test: Annotated[
        Path | None, typer.Option(help="Update from tests on this pile, or on others of its site.")
    ] = None,
    out: Out = None,
    sheet: Sheet = None,
    model: Model = None,
    extrapolate: Extrapolate = False,
    units: cases.Units = "si",
    as_json: AsJson = False,
) -> None:
    """Load-settlement curve, capacities and settlement of piles in compression."""
    from pilewright.ground.readers.boreholes import read_boreholes
    from pilewright.piles.data import cases as table
    from pilewright.piles.data import columns
    from pilewright.piles.design.answers import design_piles, one_pile
    from pilewright.piles.design.site_tests import with_load_tests
    from pilewright.pipeline.registry.models import model_in_use

    delivery = Delivery(units, as_json, out, sheet, [file, *(borehole or ()), load_test])
    case = cases.given(
        units,
        pile_id=pile_id,
        installation=installation,
        diameter_m=diameter,
        length_m=length,
        free_length_m=free_length,
        material=material,
        section=section,
        wall_thickness_m=wall_thickness,
        flange_width_m=flange_width,
        section_depth_m=section_depth,
        section_area_m2=section_area,
        pile_modulus_gpa=modulus,
        axial_rigidity_mn=axial_rigidity,
        base_area_m2=base_area,
        perimeter_m=perimeter,
        n_shaft=n_shaft,
        n_base=n_base,
        soil_class=soil_class,
        silt_fraction=silt,
        clay_fraction=clay,
        high_plasticity=plastic or None,
        settlement_mm=settlement,
        working_load_kn=working_load,
    )
    _require_one_source(file, case)
    if (hole or energy_ratio) and not borehole:
        raise InputError("--hole and --energy-ratio are for a log; give it with --borehole.")
    holes = read_boreholes(borehole or (), energy_ratio)
    with cases.as_options():
        piles = table.read_cases(file, soil=not holes) if file else one_pile(case, soil=not holes)
    known = {each.name for each in columns.PILE} | {"pile_id", "site_id", "settlement_mm"}
    loads = set() if "settlement_mm" in piles else {"load_kn", "working_load_kn"}
    _note_unused(piles, known | loads | ({"hole"} if holes else set()))
    design = design_piles(
        model_in_use("pile", model),
        piles,
        holes,
        hole,
        extrapolate=extrapolate,
        factor_of_safety=factor_of_safety,
        units=units,
    )
    if load_test:
        design = with_load_tests(design, load_test, holes, hole)
        if not file and not pile_id and (tested := design.tested_ids):
            note(f"The test is taken to be on another pile. If not, give --pile-id {tested[0]}.")
    delivery.piles(design)


def _require_one_source(file: Path | None, case: dict[str, Any]) -> None:
    if file and case:
        raise InputError(
            f"Give a file or one case as options, not both; put {', '.join(case)} in {file}."
        )
    if not file and not case:
        raise InputError("Give a file of cases, or one case as options; --help lists them.")


def _note_unused(table: "pd.DataFrame", used: set[str]) -> None:
    if unused := [str(name) for name in table if name not in used]:
        note(f"Not used in the prediction: {', '.join(unused)}.")
