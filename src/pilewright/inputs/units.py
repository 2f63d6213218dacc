"""Units of measure: their spellings, their factors, and how results show them."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from pilewright.errors import InputError
from pilewright.inputs.numbers import split_number

_FOOT, _INCH, _KIP, _GRAVITY = 0.3048, 0.0254, 4.4482216152605, 9.80665
_SIGNS = str.maketrans({"%": " pct ", "°": " deg ", "γ": " gamma ", "φ": " phi ", "#": " no "})


@dataclass(frozen=True)
class Unit:
    """A unit of measure. `factor` turns it into m, m², kN, kNm, kPa, kN/m³, degrees or 1."""

    symbol: str
    measures: str
    factor: float
    spellings: str = ""


UNITS = {
    "m": Unit("m", "length", 1, "metre metres meter meters mbgl"),
    "cm": Unit("cm", "length", 0.01),
    "mm": Unit("mm", "length", 0.001, "millimetres millimeters"),
    "ft": Unit("ft", "length", _FOOT, "foot feet ftbgl ftbgs"),
    "in": Unit("in", "length", _INCH, "inch inches"),
    "m2": Unit("m²", "area", 1, "sqm"),
    "cm2": Unit("cm²", "area", 1e-4),
    "mm2": Unit("mm²", "area", 1e-6),
    "ft2": Unit("ft²", "area", _FOOT**2, "sqft"),
    "in2": Unit("in²", "area", _INCH**2, "sqin"),
    "kn": Unit("kN", "force", 1, "kilonewtons"),
    "mn": Unit("MN", "force", 1000),
    "n": Unit("N", "force", 0.001),
    "kip": Unit("kip", "force", _KIP, "kips"),
    "lbf": Unit("lbf", "force", _KIP / 1000, "lb lbs"),
    "tonne": Unit("tonne", "force", _GRAVITY, "tonnes tf mt te metricton metrictons"),
    "uston": Unit("US ton", "force", 2 * _KIP, "ustons shortton shorttons"),
    "kpa": Unit("kPa", "stress", 1, "knm2"),
    "mpa": Unit("MPa", "stress", 1e3, "nmm2 mnm2"),
    "gpa": Unit("GPa", "stress", 1e6, "knmm2"),
    "pa": Unit("Pa", "stress", 1e-3, "nm2"),
    "bar": Unit("bar", "stress", 100, "bars"),
    "kgf_cm2": Unit("kgf/cm²", "stress", 10 * _GRAVITY, "kgfcm2 kgcm2"),
    "tf_m2": Unit("tf/m²", "stress", _GRAVITY, "tfm2 tm2 tonnem2 tonnesm2"),
    "psi": Unit("psi", "stress", _KIP / 1000 / _INCH**2),
    "ksi": Unit("ksi", "stress", _KIP / _INCH**2),
    "psf": Unit("psf", "stress", _KIP / 1000 / _FOOT**2, "lbft2 lbfft2"),
    "ksf": Unit("ksf", "stress", _KIP / _FOOT**2, "kipft2 kipsft2"),
    "tsf": Unit("tsf", "stress", 2 * _KIP / _FOOT**2, "tonft2 tonsft2"),
    "kn_m3": Unit("kN/m³", "unit weight", 1, "knm3"),
    "pcf": Unit("pcf", "unit weight", _KIP / 1000 / _FOOT**3, "lbft3 lbfft3"),
    "knm": Unit("kNm", "torque", 1),
    "kipft": Unit("kip ft", "torque", _KIP * _FOOT, "ftkip ftkips kft"),
    "lbft": Unit("lbf ft", "torque", _KIP * _FOOT / 1000, "lbfft ftlb ftlbs ftlbf"),
    "deg": Unit("°", "angle", 1, "degree degrees"),
    "": Unit("", "number", 1, "fraction ratio no blows blowsft blows300mm blows30cm bpf"),
    "pct": Unit("%", "number", 0.01, "percent"),
}
_SPELT = {
    spelling: name for name, unit in UNITS.items() for spelling in (name, *unit.spellings.split())
}
_TONS = ("t", "ton", "tons", "tonf")
_US = {
    "m": "ft",
    "mm": "in",
    "m2": "ft2",
    "kn": "kip",
    "mn": "kip",
    "knm": "kipft",
    "kpa": "ksf",
    "mpa": "tsf",
    "gpa": "ksi",
    "kn_m3": "pcf",
}
_IN_NAME = re.compile(rf"(.+?)_(kn_m3|{'|'.join(_US)}|deg|pct)(_low|_high)?")


def words(text: str) -> list[str]:
    """The words of a name or unit, without case or punctuation: "Dr (%)" gives dr and pct."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold().translate(_SIGNS))


def squash(text: str) -> str:
    return "".join(words(text))


def is_unit(text: str) -> bool:
    return squash(text) in _SPELT or squash(text) in _TONS


def is_load_or_level(text: str) -> bool:
    """Whether a text is a unit of force or moment, or one of length with its datum."""
    key, bare = squash(text), without_datum(text)
    forces = key in _SPELT and key != "n" and UNITS[_SPELT[key]].measures in ("force", "torque")
    return forces or key in _TONS[1:] or (bare != text and "gl" not in key and "gs" not in key)


def without_datum(unit: str) -> str:
    """A level's unit of length: "m" of "mOD" or of "m above NAP"."""
    found = re.fullmatch(
        r"(?:(m|ft)\w*?)??(?:a|above|below)?(?:od|odn|nap|taw|ahd|m?sl|rl|pd|cd|datum|navd\d*|ngvd\d*|nn|nhn|gl|gs|ground)",
        squash(unit),
    )
    return found[1] or unit if found else unit


def convert(value: Any, source: str, target: str) -> Any:
    """A number or array in another unit of the same kind. Units are keys of `UNITS`."""
    if UNITS[source].measures != UNITS[target].measures:
        raise ValueError(f"{source} cannot be converted to {target}.")
    return value * (UNITS[source].factor / UNITS[target].factor)


def factor_to(target: str, written: str) -> float:
    """What turns a value in a unit as someone wrote it into `target`."""
    measures, key = UNITS[target].measures, squash(written)
    if key in _TONS and measures == "force":
        raise InputError(
            f"{written!r} may mean metric tonnes (9.81 kN) or US tons (8.90 kN); "
            "write 'tonnes' or 'US tons'"
        )
    if key not in _SPELT or UNITS[_SPELT[key]].measures != measures:
        raise InputError(f"{written!r} is not a unit that fits here; use {unit_choices(target)}")
    return convert(1.0, _SPELT[key], target)


def unit_choices(target: str) -> str:
    alike = [unit for unit in UNITS.values() if unit.measures == UNITS[target].measures]
    *first, last = [unit.symbol or "a plain number" for unit in alike]
    return f"{', '.join(first)} or {last}" if first else last


def parse_quantity(text: str, unit: str, what: str) -> float:
    """An option's value, such as "18in", in `unit`. A bare number is in that unit already."""
    try:
        number, written = split_number(text)
        return number * factor_to(unit, written) if written else number
    except InputError as error:
        raise InputError(f"{what} is {text!r}: {error}.") from None


def split_unit(header: str) -> tuple[str, str]:
    """A header's name and its unit as a key of `UNITS`, or "": "Length (ft)", "length_m"."""
    found = re.fullmatch(r"(.+?)\s*[(\[]([^()\[\]]+)[)\]]", header)
    if found and squash(found[2]) in _SPELT:
        return found[1], _SPELT[squash(found[2])]
    unit = unit_of(header.lower())
    return (
        (header[: -len(unit) - 1], unit) if unit and header.lower().endswith(unit) else (header, "")
    )


def unit_of(name: str) -> str:
    """The unit that a column's name ends in, as a key of `UNITS`: "m" for diameter_m."""
    return match[2] if (match := _IN_NAME.fullmatch(name)) else ""


@dataclass(frozen=True)
class Shown:
    """How to show a column: under this name and symbol, its values times `factor`."""

    name: str
    symbol: str
    factor: float


def shown(name: str, system: str) -> Shown:
    """How to show a column in "si" or "us" units, going by the unit in its name."""
    if not (match := _IN_NAME.fullmatch(name)):
        return Shown(name, "", 1.0)
    stem, unit, end = match.groups("")
    target = _US.get(unit, unit) if system == "us" else unit
    return Shown(f"{stem}_{target}{end}", UNITS[target].symbol, convert(1.0, unit, target))
