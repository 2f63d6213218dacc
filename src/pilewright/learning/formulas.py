"""Fitted product units as an explicit formula, in plain text and in LaTeX."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

_DIGITS = ".10g"


@dataclass(frozen=True)
class ProductUnit:
    """A product unit: coefficient × the product of symbol^power × exp(sum of rate × symbol)."""

    coefficient: float
    powers: dict[str, float]
    rates: dict[str, float]

    def renamed(self, symbols: Mapping[str, str]) -> "ProductUnit":
        powers, rates = (
            {symbols[x]: w for x, w in each.items()} for each in (self.powers, self.rates)
        )
        return ProductUnit(self.coefficient, powers, rates)

    def output(self, x: Mapping[str, np.ndarray]) -> np.ndarray:
        powers = np.prod([x[name] ** power for name, power in self.powers.items()], axis=0)
        rates = sum(rate * x[name] for name, rate in self.rates.items())
        return self.coefficient * powers * np.exp(rates) * np.ones_like(next(iter(x.values())))


@dataclass(frozen=True)
class Line:
    """One equation, in both notations."""

    text: str
    latex: str


@dataclass(frozen=True)
class Step:
    """One line of a formula, which a spreadsheet can evaluate once its names are cells."""

    name: str
    label: str
    expression: str


@dataclass(frozen=True)
class CellFormula:
    """A formula for a spreadsheet: `steps` from inputs to constants, then the `curve` they give."""

    coefficients: dict[str, float]
    steps: list[Step]
    curve: list[Step]


@dataclass(frozen=True)
class LayerCells:
    """A formula by layer for a spreadsheet: for the `shaft` and the `base`, inputs and steps.

    Each table of inputs has a row for each piece of ground, indexed by its pile's position.
    """

    coefficients: dict[str, float]
    shaft: tuple[pd.DataFrame, list[Step]]
    base: tuple[pd.DataFrame, list[Step]]
    limit_kn: np.ndarray
    """Each pile's limiting load by the model itself, to check the cells by."""


@dataclass(frozen=True)
class Formula:
    """A fitted model written out: `sums` of product units, with what each of its `symbols` means.

    The `opening` lines come before the sums and the `closing` lines after them. As in the pile
    paper's Eq 8, each unit has a coefficient C that holds its flags and fractions. A symbol's
    part after an underscore is its subscript.
    """

    symbols: dict[str, str]
    sums: dict[str, list[ProductUnit]]
    opening: list[Line] = field(default_factory=list)
    closing: list[Line] = field(default_factory=list)

    def text(self) -> str:
        """The formula as `name = expression` lines, with ^ for a power, under # comments."""
        legend = [f"# {symbol}: {meaning}" for symbol, meaning in self.symbols.items()]
        return "\n".join([*legend, "", *(line.text for line in self._lines())]) + "\n"

    def latex(self) -> str:
        """The equations, their symbols and the table of coefficients. Needs amsmath."""
        equations = " \\\\\n".join(line.latex.replace("=", "&=", 1) for line in self._lines())
        legend = "; ".join(
            f"${_typeset(symbol)}$: {meaning}" for symbol, meaning in self.symbols.items()
        )
        return f"\\begin{{align*}}\n{equations}\n\\end{{align*}}\n\n{legend}.\n\n{self._tabular()}"

    def coefficients(self) -> pd.DataFrame:
        """One column a unit, and one row for the coefficient and for each power and rate."""
        columns = {
            f"C_{number} ({name})": {"coefficient": unit.coefficient}
            | {f"power of {symbol}": power for symbol, power in unit.powers.items()}
            | {f"rate of {symbol}": rate for symbol, rate in unit.rates.items()}
            for number, name, unit in self._numbered()
        }
        table = pd.DataFrame(columns)
        order = sorted(table.index, key=lambda term: term.split()[0])
        return table.loc[order].rename_axis("Term").reset_index()

    def _numbered(self) -> list[tuple[int, str, ProductUnit]]:
        units = [(name, unit) for name, units in self.sums.items() for unit in units]
        return [(number, name, unit) for number, (name, unit) in enumerate(units, 1)]

    def _lines(self) -> list[Line]:
        numbered = self._numbered()
        coefficients = [_coefficient(f"C_{number}", unit) for number, _, unit in numbered]
        sums = [
            _sum(name, {f"C_{number}": unit for number, owner, unit in numbered if owner == name})
            for name in self.sums
        ]
        return [*self.opening, *coefficients, *sums, *self.closing]

    def _tabular(self) -> str:
        table = self.coefficients().set_index("Term")
        rows = [["", *(f"${_typeset(f'C_{number}')}$" for number, _, _ in self._numbered())]]
        for term, values in table.iterrows():
            kind, of, symbol = str(term).partition(" of ")
            label = f"{kind}{of}${_typeset(symbol)}$" if symbol else kind
            rows.append([label, *("" if pd.isna(v) else f"${_number(v)}$" for v in values)])
        body = "".join(" & ".join(row) + " \\\\\n" for row in rows)
        return f"\\begin{{tabular}}{{l{'r' * table.shape[1]}}}\n{body}\\end{{tabular}}\n"


def unit_step(name: str, label: str, unit: ProductUnit, coefficients: dict[str, float]) -> Step:
    """A unit as a step. Its weights go into `coefficients`, under the names that the step uses."""
    coefficients[f"{name}_coefficient"] = unit.coefficient
    coefficients |= {f"{name}_power_of_{x}": power for x, power in unit.powers.items()}
    coefficients |= {f"{name}_rate_of_{x}": rate for x, rate in unit.rates.items()}
    factors = [f"{name}_coefficient", *(f"{x}^{name}_power_of_{x}" for x in unit.powers)]
    if rates := " + ".join(f"{name}_rate_of_{x} * {x}" for x in unit.rates):
        factors.append(f"EXP({rates})")
    return Step(name, label, " * ".join(factors))


def in_line(step: Step, symbols: Mapping[str, str]) -> Line:
    """A step as an equation in short symbols."""
    equation = f"{step.name} = {step.expression}"
    text = re.sub(r"[A-Za-z]\w*", lambda name: symbols.get(name[0], name[0].lower()), equation)
    latex = re.sub(r"_(\w+)", r"_{\\mathrm{\1}}", text).replace(" * ", "\\,")
    latex = re.sub(r"\b(min|max)\b", r"\\\1", latex)
    return Line(text, latex.replace("if(", "\\operatorname{if}("))


def _coefficient(name: str, unit: ProductUnit) -> Line:
    text = f"{name} = {unit.coefficient:{_DIGITS}}"
    latex = f"{_typeset(name)} = {_number(unit.coefficient)}"
    if rates := unit.rates.items():
        text += f" * exp({_add([f'{rate:{_DIGITS}} * {symbol}' for symbol, rate in rates])})"
        terms = [f"{_number(rate)}\\,{_typeset(symbol)}" for symbol, rate in rates]
        latex += f" \\exp({_add(terms)})"
    return Line(text, latex)


def _sum(name: str, units: dict[str, ProductUnit]) -> Line:
    texts, latexes = [], []
    for coefficient, unit in units.items():
        powers = unit.powers.items()
        texts.append(coefficient + "".join(f" * {x}^({p:{_DIGITS}})" for x, p in powers))
        latexes.append(
            _typeset(coefficient) + "".join(f"\\,{_typeset(x)}^{{{_number(p)}}}" for x, p in powers)
        )
    latex = " \\\\\n&\\quad + ".join(latexes)
    return Line(f"{name} = {_add(texts)}", f"{_typeset(name)} = {latex}")


def _add(terms: list[str]) -> str:
    return " + ".join(terms).replace("+ -", "- ")


def _number(value: float) -> str:
    mantissa, _, exponent = f"{value:.5g}".partition("e")
    return f"{mantissa} \\times 10^{{{int(exponent)}}}" if exponent else mantissa


def _typeset(symbol: str) -> str:
    letter, _, subscript = symbol.partition("_")
    subscript = subscript.replace("_", "\\,")
    return f"{letter}_{{\\mathrm{{{subscript}}}}}" if subscript else letter
