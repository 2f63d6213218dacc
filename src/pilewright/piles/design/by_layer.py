"""What each layer of ground carries at 10% of a pile's diameter, learned and published."""

import numpy as np
import pandas as pd

from pilewright.piles.data.layers import Pieces, shaft_pieces
from pilewright.piles.data.piles import Piles, Points
from pilewright.piles.models.layered.form import Constants, soil_quantities
from pilewright.piles.models.protocol import PileModel
from pilewright.piles.models.published import CLASSICAL, method_for, published_curves
from pilewright.piles.models.resistances import tension_factors

_CONE_LAYER_M = 2.5
_APART_M = 10_000  # More than any pile's length, to keep piles apart on one line of depths.


def shaft_layers(model: PileModel, piles: Piles, scale: np.ndarray | None = None) -> pd.DataFrame:
    """A row for each layer of each `pile`. Load tests `scale` all of a pile's friction alike."""
    whole, at_mm = shaft_pieces(piles, 1), 100 * piles.diameter_m
    layer = _layer_numbers(whole)
    layers = _described(whole, piles, layer)
    pile = layers["pile"].to_numpy()
    starts_m = pile * _APART_M + layers["top_m"].to_numpy()

    def by_layer(pieces: Pieces, load_kn: np.ndarray, which: np.ndarray) -> np.ndarray:
        place = np.searchsorted(starts_m, which[pieces.pile] * _APART_M + pieces.middle_m) - 1
        return np.bincount(place, load_kn, len(layers))

    everyone, scale = np.arange(len(piles)), np.ones(len(piles)) if scale is None else scale
    pieces, *loads_kn = model.friction(Points(piles, at_mm))
    limit_kn, shaft_kn = (by_layer(pieces, each, everyone) for each in loads_kn)
    keys, published_kn, curves = method_for(piles), np.zeros(len(layers)), published_curves(piles)
    for key in np.unique(keys):
        if rule := CLASSICAL[key].rule:
            published_kn += by_layer(*rule.limits(piles[keys == key])[:2], everyone[keys == key])
    area_m2 = (layers["base_m"] - layers["top_m"]) * piles.perimeter_m[pile]
    carried_kn = (
        published_kn * (curves.parts_kn(at_mm)[0] / curves.shaft_limit_kn.clip(1e-12))[pile]
    )
    factor = pd.Series(tension_factors(piles, whole)).groupby(layer).first().to_numpy()
    return _by_depth(layers, piles).assign(
        limit_kpa=limit_kn * scale[pile] / area_m2,
        friction_kpa=shaft_kn * scale[pile] / area_m2,
        shaft_kn=shaft_kn * scale[pile],
        classical_limit_kpa=published_kn / area_m2,
        classical_shaft_kn=carried_kn,
        tension_factor=factor,
        tension_kn=factor * shaft_kn * np.minimum(scale, 1)[pile],
        classical_tension_kn=factor * carried_kn,
    )


def base_layers(model: PileModel, piles: Piles) -> pd.DataFrame | None:
    """The layers around each tip, with the weight and the limiting pressure of each."""
    if not (found := model.bearing(piles)):
        return None
    tip, weights, limit_kpa = found
    layer = _layer_numbers(tip)
    weight, give = np.bincount(layer, weights), np.bincount(layer, weights / limit_kpa)
    layers = _by_depth(_described(tip, piles, layer), piles)
    return layers.assign(weight=weight, limit_kpa=weight / give.clip(1e-30))[weight > 0]


def _layer_numbers(pieces: Pieces) -> np.ndarray:
    """A layer is a stretch of one soil with one test's strength, or a short one of a cone's."""
    tested = np.where(np.isnan(pieces.qt_kpa), pieces.n60, pieces.middle_m // _CONE_LAYER_M)
    soil = np.nan_to_num([pieces.silt_fraction, pieces.clay_fraction, tested]) * pieces.bearing
    keys = np.vstack([pieces.pile, pieces.bearing, soil, pieces.n60 == 0])
    return np.diff(keys, prepend=-1).any(axis=0).cumsum() - 1


def _described(pieces: Pieces, piles: Piles, layer: np.ndarray) -> pd.DataFrame:
    x, coned = soil_quantities(pieces, piles, Constants()), ~np.isnan(pieces.qt_kpa)
    strengths = {
        "n60": np.where(coned | ~np.isnan(pieces.su_kpa), np.nan, pieces.n60),
        "qc_mpa": pieces.qt_kpa / 1000,
        "su_kpa": np.where(x["clay_share"] > 0, x["su_kpa"], np.nan),
        "clay_share": x["clay_share"],
    }
    spans = (
        pd.DataFrame({"pile": pieces.pile, "top_m": pieces.top_m, "base_m": pieces.base_m})
        .groupby(layer)
        .agg({"pile": "first", "top_m": "min", "base_m": "max"})
    )
    weights = pieces.thickness_m / (spans["base_m"] - spans["top_m"]).to_numpy()[layer]
    means = {
        name: np.bincount(layer, values * weights).round(9) for name, values in strengths.items()
    }
    bears = np.bincount(layer, pieces.bearing) > 0
    return spans.assign(**{name: np.where(bears, values, np.nan) for name, values in means.items()})


def _by_depth(layers: pd.DataFrame, piles: Piles) -> pd.DataFrame:
    """With depths from the ground, and not from any cut-off."""
    head_m = piles.head_depth_m[layers["pile"]]
    return layers.assign(top_m=layers["top_m"] + head_m, base_m=layers["base_m"] + head_m)
