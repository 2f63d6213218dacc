"""Prediction models for helical anchors and piles, learned from load tests."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

_HOMES = {
    **dict.fromkeys(["build_model", "load_model", "design_piles", "design_anchors"], "api"),
    **dict.fromkeys(["size_piles", "size_anchors"], "api"),
    "SwarmSearchCV": "learning.search",
    "BoostedTreesRegressor": "learning.boosting",
    "boosted_fold_predictions": "learning.boosting",
    "ProductUnitRegressor": "learning.product_units",
    "PilewrightError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import a public name on first use, which keeps `import pilewright` light."""
    if name not in _HOMES:
        raise AttributeError(f"module 'pilewright' has no attribute {name!r}")
    return getattr(import_module(f"pilewright.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
