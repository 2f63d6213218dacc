"""The update of a site's piles from its load tests.

A tested pile follows its own curve. Any other departs from the model as the tested ones do, by
kriging: all piles of an installation share one part of a departure, and like piles another.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
import pandas as pd

from pilewright.inputs.checking import Batch
from pilewright.piles.data.layers import distinct
from pilewright.piles.data.piles import NO_SOIL, LoadTests, Piles
from pilewright.piles.fitted.update.constants import LIKE, UpdateConstants, packaged_constants
from pilewright.piles.fitted.update.tested import (
    GRID_MM,
    JACK_ERROR,
    TestedPiles,
    at_tenth,
    on_grid,
    over_grid,
    read_grid,
    rising,
)
from pilewright.piles.mechanics.criteria import davisson_line_mm
from pilewright.piles.models.failure import LoadAt
from pilewright.piles.models.protocol import PileModel

_Z_90 = NormalDist().inv_cdf(0.95)
_PILES_AT_ONCE = 2000
_HAIR = 1e-8
"""A level stretch of a curve rises by this much, so that each load has one settlement."""

ModelWidths = Callable[[Piles], Callable[[np.ndarray], np.ndarray]]
"""For some piles, how far the model's own interval reaches below and above at each settlement."""


@dataclass(frozen=True, eq=False)
class Evidence(Batch):
    """What a site's tests are to each of some piles."""

    own: np.ndarray
    """The place of its own test among the tested piles, or -1."""
    informed: np.ndarray
    """Whether any test is of its installation."""
    likeness: np.ndarray
    """Its likeness to each tested pile: (piles, tests)."""
    reach_mm: np.ndarray
    """The furthest that it, or a like pile, was pushed."""

    @property
    def trust(self) -> np.ndarray:
        """1 for a pile that is like a tested one, falling to 0 for one that is unlike them all."""
        return np.minimum(self.likeness.max(axis=1) / LIKE, 1)


@dataclass(frozen=True)
class Update:
    """A model, and what a site's load tests add to it."""

    model: PileModel
    tested: TestedPiles
    constants: UpdateConstants

    @classmethod
    def learn(
        cls, model: PileModel, tests: LoadTests, constants: UpdateConstants | None = None
    ) -> "Update":
        constants = constants or packaged_constants()
        return cls(model, TestedPiles.of(model, tests, constants), constants)

    def evidence(self, piles: Piles) -> Evidence:
        tested, (different, rows) = self.tested, distinct(piles)
        own = pd.Index(tested.piles.identity).get_indexer(piles.identity)
        likeness = self.constants.scatter.likeness(different, tested.piles)[rows]
        likeness[own >= 0, own[own >= 0]] = 1
        reach_mm = np.where(likeness >= LIKE, tested.last_mm, 0).max(axis=1)
        return Evidence(own, np.isin(piles.kind, tested.piles.kind), likeness, reach_mm)

    def curves(self, piles: Piles, widths: ModelWidths, level: float) -> list[LoadAt]:
        """The curves of piles that the tests inform, then the two edges of their intervals."""
        own = pd.Index(self.tested.piles.identity).get_indexer(piles.identity)
        different, rows = distinct(piles)
        starts = range(0, len(different), _PILES_AT_ONCE)
        blocks = (different[start : start + _PILES_AT_ONCE] for start in starts)
        tables = np.concatenate([self._untested(b, widths, level) for b in blocks], axis=1)
        governed = self._governed_tests()
        governed[1:] = governed[0] + (governed[1:] - governed[0]) * _z(level) / _Z_90
        tested = [
            (np.flatnonzero(own == pile), *self.tested.knots(pile, governed[:, pile]))
            for pile in np.unique(own[own >= 0])
        ]

        def curve(which: int) -> LoadAt:
            def load_kn(at_mm: np.ndarray) -> np.ndarray:
                loads = np.exp(read_grid(tables[which], rows, at_mm)) * np.minimum(
                    at_mm / GRID_MM[0], 1
                )
                for some, knots_mm, knots_kn in tested:
                    loads[some] = np.interp(at_mm[some], knots_mm, knots_kn[which])
                return loads * (1 - _HAIR / np.log(np.exp(1) + at_mm))

            return load_kn

        return [curve(which) for which in range(3)]

    @cached_property
    def expected_kn(self) -> np.ndarray:
        """The capacity that each failed test is held against: the model's, or else its site's.

        It must fall short of the other tests by more than like piles usually differ.
        """
        tested, piles = self.tested, self.tested.piles
        pooled = tested.predicted + self._weights(piles)[0] @ self._departures
        by_model = np.where(
            piles.soil.n_origin == NO_SOIL, -np.inf, at_tenth(tested.predicted, piles)
        )
        return np.exp(np.maximum(by_model, at_tenth(pooled, piles) - self.constants.scatter.pile))

    @cached_property
    def capacity_kn(self) -> np.ndarray:
        """Each tested pile's load at 10% of its diameter."""
        return np.exp(at_tenth(self.tested.curves[0], self.tested.piles))

    @property
    def governing(self) -> np.ndarray:
        """The places of the tests that failed below what was expected of them."""
        return np.flatnonzero(self.tested.failed & (self.capacity_kn < self.expected_kn))

    @cached_property
    def _departures(self) -> np.ndarray:
        return self.tested.curves[0] - self.tested.predicted

    @cached_property
    def _measured(self) -> np.ndarray:
        """How far each test's value on the grid counts as measured, from 1 down to 0."""
        tested = self.tested
        ends = np.minimum(tested.last_mm[:, None] / GRID_MM, GRID_MM / tested.first_mm[:, None])
        return np.minimum(ends, 1) ** 4

    def _weights(self, piles: Piles) -> tuple[np.ndarray, np.ndarray]:
        """Each test's weight for each pile, and the share of the model's variance that is left.

        Tests that are far from the model show that it is wrong for the whole site, as with a wrong
        guess at the soil. So the mean departure is added to the part that the site shares.
        """
        scatter, tested = self.constants.scatter, self.tested.piles
        means = np.average(self._departures, axis=1, weights=self._measured + 1e-12)
        shared = (
            scatter.site**2
            + pd.Series(means).groupby(tested.kind).transform("mean").to_numpy() ** 2
        )

        def covariances(some: Piles) -> np.ndarray:
            of_site = shared * (some.kind[:, None] == tested.kind)
            return of_site + scatter.type**2 * scatter.likeness(some, tested)

        between, towards = covariances(tested), covariances(piles)
        weights = np.linalg.solve(between + scatter.pile**2 * np.eye(len(tested)), towards.T).T
        prior = (shared * (piles.kind[:, None] == tested.kind)).max(axis=1) + scatter.type**2
        left = prior - (weights * (towards + scatter.pile**2 * weights)).sum(axis=1)
        return weights, left.clip(0) / (scatter.site**2 + scatter.type**2)

    def _like_widths(self, kind: str, level: float) -> np.ndarray:
        """On the grid, how far one pile may lie from its like ones, given how the tests agree.

        Their agreement is not carried past the settlements that they reached; disagreement is.
        """
        scatter, piles = self.constants.scatter, self.tested.piles
        likeness = scatter.likeness(piles, piles)
        pairs = likeness * (piles.kind == kind) * (1 - np.eye(len(piles)))
        counts = pairs[..., None] * self._measured * self._measured[:, None]
        usual = scatter.of_pile(GRID_MM) ** 2 + scatter.type**2 * (1 - likeness[..., None])
        squares = (self._departures - self._departures[:, None]) ** 2 / 2 / usual
        tests = np.maximum(self._measured[piles.kind == kind].sum(axis=0), 1)
        freedom, total = (each.sum(axis=(0, 1)) / tests for each in (counts, counts * squares))
        ratio = (scatter.prior_piles - 2 + total) / (scatter.prior_piles + freedom)
        fullest = np.flatnonzero(freedom >= 0.9 * freedom.max())[-1]
        ratio[fullest:] = np.maximum(
            ratio[fullest:], np.where(ratio[fullest] > 1, ratio[fullest], 0)
        )
        return (
            _student(level, scatter.prior_piles + freedom)
            * scatter.of_pile(GRID_MM)
            * np.sqrt(ratio)
        )

    def _untested(self, piles: Piles, widths: ModelWidths, level: float) -> np.ndarray:
        """The log loads of piles with no test of their own, and the edges: (3, piles, grid)."""
        scatter, curves = self.constants.scatter, self.tested.curves
        predicted, (weights, left) = on_grid(self.model, piles), self._weights(piles)
        middle = predicted + weights @ self._departures

        kinds, which = np.unique(piles.kind, return_inverse=True)
        like = np.array([self._like_widths(kind, level) for kind in kinds])[which]
        like = like * np.sqrt(1 + (weights**2).sum(axis=1, keepdims=True))
        of_model = over_grid(widths, piles)
        unlike = left[:, None] * (of_model**2 - (_z(level) * scatter.pile) ** 2).clip(0)
        continued = weights.clip(0) @ np.abs(curves[1:] - curves[0]) * _z(level) / _Z_90
        below, above = np.sqrt(like**2 + unlike + continued**2)

        capped = self._capped(piles, middle, predicted, -np.inf)
        return rising(
            np.array(
                [
                    capped,
                    np.minimum(
                        middle - below, capped - np.minimum(below, _z(level) * scatter.pile)
                    ),
                    middle + above,
                ]
            )
        )

    def _governed_tests(self) -> np.ndarray:
        """The tested piles' curves, which go on no higher than a failed test allows."""
        tested = self.tested
        middle, low, high = tested.curves
        capped = self._capped(
            tested.piles, middle, tested.predicted, np.log(tested.last_kn)[:, None]
        )
        capped = np.where(tested.failed[:, None], middle, capped)
        return np.array([capped, np.minimum(low, capped - JACK_ERROR), high])

    def _capped(
        self, piles: Piles, log_loads: np.ndarray, predicted: np.ndarray, proved: np.ndarray | float
    ) -> np.ndarray:
        """Hold like piles to each governing test's curve, from where it met Davisson's line on."""
        tested = self.tested
        trust = np.minimum(self.constants.scatter.likeness(piles, tested.piles) / LIKE, 1)
        scales = at_tenth(predicted, piles)[:, None] - at_tenth(tested.predicted, tested.piles)
        lowest = log_loads
        for test in self.governing:
            curve, line = tested.curves[0, test], [t[test] for t in tested.piles.davisson_terms()]
            failing = np.argmax(davisson_line_mm(np.exp(curve), *line) <= GRID_MM)
            most = np.maximum(
                np.maximum(curve, curve[max(failing - 1, 0)]) + scales[:, [test]], proved
            )
            lowest = np.minimum(lowest, log_loads - trust[:, [test]] * (log_loads - most).clip(0))
        return lowest


def _z(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


def _student(level: float, freedom: np.ndarray) -> np.ndarray:
    """Student's t, by its expansion about the normal (Abramowitz and Stegun 26.7.5)."""
    z = _z(level)
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
