import pytest

from pilewright.ground.descriptions import classify

CLASSES = {
    "Loose SAND: gravel is fine flint": "SP",
    "Dense GRAVEL: mudstone and flint": "GP",
    "Domestic waste with sand": "made ground",
    "Rockfill": "made ground",
    "Possible void": "void",
    "MUDSTONE with voids (collapsed mine workings)": "void",
    "Strong LIMESTONE with solution cavities": "void",
    "Strong LIMESTONE with voids up to 5 mm": "rock",
    "Weak MUDSTONE. No evidence of workings": "rock",
    "Weak SANDSTONE. Fractures have clay fill": "rock",
    "Firm brown sandy gravelly CLAY. Gravel is of sandstone and coal.": "CL",
    "Sandy CLAY with pieces of brick": "made ground",
    "Very weak red MARL": "rock",
    "Stiff CLAY with fragments of SANDSTONE": "CL",
    "firm brown clay with bands of SANDSTONE": "CL",
    "STIFF GREY SILTY CLAY WITH SAND PARTINGS": "CL",
    "Stiff boulder clay": "CL",
    "Blue clay and claystones": "CL",
    "Firm chalky CLAY with chalk gravel": "CL",
    "Stiff fissured CLAY with silt infill (London Clay)": "CL",
    "MERCIA MUDSTONE: stiff red CLAY": "CL",
    "Stiff brick red CLAY": "CL",
    "Stiff CLAY of high plasticity": "CH",
    "Fat clay with sand": "CH",
    "Soft organic CLAY with pockets of peat": "OL",
    "Soft clayey sandy SILT": "ML",
    "Elastic silt": "MH",
    "'LOOSE' grey very silty SAND with some gravel": "SM",
    "Slightly silty fine SAND": "SP-SM",
    "Poorly graded sand with silt": "SP-SM",
    "SAND with clay pockets": "SP",
    "Clayey silty SAND": "SC-SM",
    "Dense SAND and GRAVEL": "SP",
    "Thanet sands": "SP",
    "Layers of grey SAND and sandy SILT": "SP",
    "Very sandy flint GRAVEL of limestone": "GP",
    "Clayey sandstone gravel": "GC",
    "Flint GRAVEL, BOULDERS, COBBLES": "GP",
    "BOULDER recovered as sandy gravel": "GP",
    "sp-sm": "SP-SM",
    "SM/SC": "SC-SM",
    "Silty sand (SW-SM), brown": "SW-SM",
    "Firm CLAY in the SW corner": "CL",
    "PT": "peat",
    "Spongy fibrous PEAT": "peat",
    "Soft CLAY and PEAT": "peat",
    "MADE GROUND: dense GRAVEL": "made ground",
    "Brown SAND (possible made ground)": "made ground",
    "ENGINEERED FILL: sandy GRAVEL": "made ground",
    "Reinforced CONCRETE": "made ground",
    "Grass over sandy topsoil.": "topsoil",
    "TOPSOIL: brown sandy CLAY": "topsoil",
    "Weak very silty MUDSTONE": "rock",
    "SANDSTONE recovered as silty SAND": "rock",
    "Weathered SANDSTONE: recovered as sand": "rock",
    "No recovery, assumed granite": "rock",
    "Boulder / possible bedrock": "rock",
    "SOFT white CHALK with flints": "chalk",
    "Structureless CHALK composed of silty GRAVEL": "chalk",
    "White sandy SILT (chalk, Grade Dm)": "chalk",
    "No recovery": "unknown",
    "": "unknown",
}


@pytest.mark.parametrize(("description", "soil"), CLASSES.items())
def test_the_principal_soil_gives_the_class(description, soil):
    assert classify(description) == (soil, "description")


@pytest.mark.parametrize(
    ("description", "legend", "legend_text", "soil"),
    [
        ("Ballast", "504", "", "GP"),
        ("Glacial deposits", "CL_G", "Gravelly CLAY", "CL"),
        ("", "801", "", "rock"),
        ("Brown sandy GRAVEL", "102", "", "made ground"),
        ("White gravelly SILT", "805", "", "chalk"),
    ],
)
def test_a_legend_supports_the_description(description, legend, legend_text, soil):
    assert classify(description, legend, legend_text) == (soil, f"legend {legend}")


def test_a_legend_does_not_turn_one_soil_into_another():
    assert classify("Dense SAND", "201") == ("SP", "description")
