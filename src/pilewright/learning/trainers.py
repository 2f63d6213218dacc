"""Four ways to train a network's weights, as the pile paper compares them.

BP is the paper's name for Levenberg-Marquardt steps, and PSO is the particle swarm.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from pilewright.errors import InputError
from pilewright.learning.swarm import Swarm
from pilewright.learning.workspace import Workspace

TRAINERS = {"bp": "BP", "pso": "PSO", "bp_pso_1": "BP-PSO (I)", "bp_pso_2": "BP-PSO (II)"}

BP_STEP_COST = 20
"""What a Levenberg-Marquardt step costs, in evaluations of the loss for one particle of a swarm."""

_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-2, 1e-12, 1e6
_SETTLED_GAIN = 1e-7


class Problem(Protocol):
    """A loss to minimise over the box of weights from `low` to `high`."""

    low: np.ndarray
    high: np.ndarray

    def losses(self, positions: np.ndarray) -> np.ndarray:
        """The loss, never negative, of each row of `positions`: (particles, weights)."""

    def linearise(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Residuals r and their Jacobian J, with J'r proportional to the loss's gradient."""


class TrainerSettings(BaseModel):
    """How weights are trained. The cost of these BP-PSO (II) cycles is every method's budget."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    method: Literal["bp", "pso", "bp_pso_1", "bp_pso_2"] = "bp_pso_2"
    particles: int = Field(default=60, ge=2)
    cycles: int = Field(default=3, ge=1)
    swarm_iterations: int = Field(default=100, ge=1)
    duplicate_gap: float = Field(default=0.05, ge=0)
    refined_share: float = Field(default=0.1, gt=0, le=1)
    bp_steps: int = Field(default=20, ge=1)

    @property
    def refined(self) -> int:
        return max(1, round(self.refined_share * self.particles))

    @property
    def budget(self) -> int:
        swarm = self.particles * (self.swarm_iterations + 1)  # one more scores the reset particles
        return self.cycles * (swarm + self.refined * self.bp_steps * BP_STEP_COST)


@dataclass(frozen=True)
class Solution:
    """The best weights found. `progress` has a row an iteration: cost and best loss so far."""

    position: np.ndarray
    loss: float
    cost: int
    progress: np.ndarray


def train(
    problem: Problem,
    settings: TrainerSettings,
    rng: np.random.Generator,
    workspace: Workspace | None = None,
    start: np.ndarray | None = None,
) -> Solution:
    """Minimise the problem's loss within the budget, and log every evaluation as a trial.

    The first particle, or the first descent with no swarm, begins at `start` if there is one.
    """
    evaluator = _Evaluator(problem, settings.budget, start)
    with np.errstate(all="ignore"):  # a loss that overflows ranks last
        _METHODS[settings.method](evaluator, settings, rng)
    if workspace:
        evaluator.record(workspace)
    return evaluator.result()


def duplicates(losses: np.ndarray, gap: float) -> np.ndarray:
    """The particles whose loss is within the share `gap` of a better one's that is kept."""
    found, kept = [], -math.inf
    for particle in np.argsort(losses, kind="stable"):
        if losses[particle] < kept * (1 + gap):
            found.append(particle)
        else:
            kept = losses[particle]
    return np.array(found, dtype=int)


class _Evaluator:
    """Evaluates a problem, and keeps the cost and the trials of each iteration."""

    def __init__(self, problem: Problem, budget: int, start: np.ndarray | None) -> None:
        self.problem, self.start = problem, start
        self._budget, self._cost = budget, 0
        self._phases: list[str] = []
        self._costs: list[int] = []
        self._particles: list[np.ndarray] = []
        self._losses: list[np.ndarray] = []
        self._leaders: list[np.ndarray] = []

    def affords(self, cost: int) -> bool:
        return self._cost + cost <= self._budget

    def evaluate(
        self, phase: str, particles: np.ndarray, positions: np.ndarray, cost_each: int = 1
    ) -> np.ndarray:
        losses = np.fmin(self.problem.losses(positions), np.inf)
        self._cost += cost_each * len(losses)
        self._phases.append(phase)
        self._costs.append(self._cost)
        self._particles.append(particles)
        self._losses.append(losses)
        self._leaders.append(positions[losses.argmin()].copy())
        return losses

    def record(self, workspace: Workspace) -> None:
        sizes = [len(losses) for losses in self._losses]
        positions: list[np.ndarray | None] = []
        for losses, leader in zip(self._losses, self._leaders, strict=True):
            positions += [None] * len(losses)
            positions[losses.argmin() - len(losses)] = leader.astype(np.float32)
        workspace.record(
            np.concatenate(self._losses),
            iteration=np.repeat(np.arange(len(sizes)), sizes),
            particle=np.concatenate(self._particles),
            phase=np.repeat(np.array(self._phases, dtype=object), sizes),
            position=positions,
        )

    def result(self) -> Solution:
        lowest = np.array([losses.min() for losses in self._losses])
        best = lowest.argmin()
        if not math.isfinite(lowest[best]):
            raise InputError("No trial of the training had a finite loss; check the data.")
        progress = np.column_stack([self._costs, np.minimum.accumulate(lowest)])
        return Solution(self._leaders[best], float(lowest[best]), self._cost, progress)


def _fly(evaluator: _Evaluator, swarm: Swarm, iterations: int) -> None:
    particles = np.arange(len(swarm.best_scores))
    for _ in range(iterations):
        swarm.tell(evaluator.evaluate("pso", particles, swarm.ask()))


def _descend(
    evaluator: _Evaluator,
    particles: np.ndarray,
    positions: np.ndarray,
    losses: np.ndarray,
    steps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Take Levenberg-Marquardt steps from several positions abreast, until each settles.

    A step that lowers the loss is kept and eases the damping; any other raises it.
    """
    positions, losses = positions.copy(), losses.copy()
    damping = np.full(len(particles), _FIRST_DAMPING)
    active = np.flatnonzero(np.isfinite(losses))
    for _ in range(steps):
        if not len(active) or not evaluator.affords(BP_STEP_COST * len(active)):
            break
        tried = np.array([_step(evaluator.problem, positions[i], damping[i]) for i in active])
        found = evaluator.evaluate("bp", particles[active], tried, BP_STEP_COST)
        better = found < losses[active]
        settled = better & (found > losses[active] * (1 - _SETTLED_GAIN))
        positions[active[better]], losses[active[better]] = tried[better], found[better]
        damping[active] = np.maximum(damping[active] * np.where(better, 0.25, 5), _LEAST_DAMPING)
        active = active[~settled & (damping[active] < _MOST_DAMPING)]
    return positions, losses


def _step(problem: Problem, position: np.ndarray, damping: float) -> np.ndarray:
    """Solve (J'J + damping d I) step = -J'r, where d is the mean of J'J's diagonal.

    Levenberg (1944). A weight that presses against its bound is left out of the step.
    """
    residuals, jacobian = problem.linearise(position)
    gradient = jacobian.T @ residuals
    free = np.where(gradient > 0, position > problem.low, position < problem.high)
    curvature = (jacobian.T @ jacobian) * np.outer(free, free)
    scale = curvature.trace() / len(position)
    if not 0 < scale < math.inf:
        return position
    curvature[np.diag_indices_from(curvature)] += damping * scale
    return (position - np.linalg.solve(curvature, gradient * free)).clip(problem.low, problem.high)


def _swarm(evaluator: _Evaluator, settings: TrainerSettings, rng: np.random.Generator) -> Swarm:
    swarm = Swarm(evaluator.problem.low, evaluator.problem.high, settings.particles, rng)
    if evaluator.start is not None:
        swarm.place(0, evaluator.start, math.inf)
    return swarm


def _place(swarm: Swarm, particles: np.ndarray, positions: np.ndarray, losses: np.ndarray) -> None:
    for particle, position, loss in zip(particles, positions, losses, strict=True):
        swarm.place(particle, position, loss)


def _bp(evaluator: _Evaluator, settings: TrainerSettings, rng: np.random.Generator) -> None:
    """Levenberg-Marquardt from random weights, restarted whenever it settles, within budget."""
    low, high = evaluator.problem.low, evaluator.problem.high
    descent = np.array([0])
    position = np.atleast_2d(rng.uniform(low, high) if evaluator.start is None else evaluator.start)
    while evaluator.affords(1 + BP_STEP_COST):
        loss = evaluator.evaluate("bp", descent, position)
        _descend(evaluator, descent, position, loss, settings.budget)
        descent, position = descent + 1, rng.uniform(low, high, position.shape)


def _pso(evaluator: _Evaluator, settings: TrainerSettings, rng: np.random.Generator) -> None:
    _fly(evaluator, _swarm(evaluator, settings, rng), settings.budget // settings.particles)


def _bp_pso_1(evaluator: _Evaluator, settings: TrainerSettings, rng: np.random.Generator) -> None:
    """The swarm, then Levenberg-Marquardt from its best (Zhang et al. 2007)."""
    swarm = _swarm(evaluator, settings, rng)
    _fly(evaluator, swarm, settings.cycles * settings.swarm_iterations)
    best = swarm.best_scores.argmin(axis=0, keepdims=True)
    _descend(evaluator, best, swarm.best_positions[best], swarm.best_scores[best], settings.budget)


def _bp_pso_2(evaluator: _Evaluator, settings: TrainerSettings, rng: np.random.Generator) -> None:
    """Cycles of swarm, reset of duplicates and Levenberg-Marquardt: the pile paper's Fig 1."""
    swarm = _swarm(evaluator, settings, rng)
    for _ in range(settings.cycles):
        _fly(evaluator, swarm, settings.swarm_iterations)
        if len(fresh := duplicates(swarm.best_scores, settings.duplicate_gap)):
            swarm.reset(fresh)
            positions = swarm.best_positions[fresh]
            _place(swarm, fresh, positions, evaluator.evaluate("reset", fresh, positions))
        best = np.argsort(swarm.best_scores, kind="stable")[: settings.refined]
        positions, losses = _descend(
            evaluator, best, swarm.best_positions[best], swarm.best_scores[best], settings.bp_steps
        )
        _place(swarm, best, positions, losses)


_METHODS: dict[str, Callable[[_Evaluator, TrainerSettings, np.random.Generator], None]] = {
    "bp": _bp,
    "pso": _pso,
    "bp_pso_1": _bp_pso_1,
    "bp_pso_2": _bp_pso_2,
}
