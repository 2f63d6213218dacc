"""Hyperparameter search by particle swarm."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils._param_validation import Interval

from pilewright.learning.swarm import Range, Swarm

Trial = dict[str, float]


def swarm_search(
    losses: Callable[[int, list[Trial]], np.ndarray],
    ranges: Mapping[str, Range],
    particles: int,
    iterations: int,
    rng: np.random.Generator,
    tolerance: float = 0,
    patience: int = 1,
) -> Trial:
    """The trial with the lowest loss. `losses(iteration, trials)` scores one whole iteration.

    The search stops early once `patience` iterations together gain less than `tolerance`.
    """

    def trial_at(position: np.ndarray) -> Trial:
        return {name: ranges[name].at(share) for name, share in zip(ranges, position, strict=True)}

    swarm = Swarm(np.zeros(len(ranges)), np.ones(len(ranges)), particles, rng)
    for iteration in range(iterations):
        swarm.tell(losses(iteration, [trial_at(position) for position in swarm.ask()]))
        if swarm.stalled(tolerance, patience):
            break
    return trial_at(swarm.best()[0])


class _FixedFolds:
    """A splitter that repeats its first folds, so that no trial wins by drawing easier ones."""

    def __init__(self, cv: Any) -> None:
        self._cv = cv
        self._splits: list[Any] = []

    def split(self, *args: Any, **kwargs: Any) -> list[Any]:
        self._splits = self._splits or list(self._cv.split(*args, **kwargs))
        return self._splits


class SwarmSearchCV(BaseSearchCV):
    """Like `RandomizedSearchCV`, with a particle swarm choosing the settings to try.

    `param_ranges` maps each parameter to `(low, high)` or `(low, high, "log")`. Two whole
    numbers make an integer range. The search stops after `n_iterations`, or once `patience`
    iterations together improve the score by less than `tol`. A score that is not finite ranks
    last. The other parameters and the fitted attributes are those of scikit-learn's searches.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseSearchCV._parameter_constraints,
        "param_ranges": [dict],
        "n_particles": [Interval(Integral, 2, None, closed="left")],
        "n_iterations": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "patience": [Interval(Integral, 1, None, closed="left")],
        "scoring": [str, callable, None],
        "refit": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        estimator: Any,
        param_ranges: dict[str, Sequence[Any]],
        *,
        n_particles: int = 12,
        n_iterations: int = 10,
        tol: float = 0.0,
        patience: int = 5,
        scoring: Any = None,
        cv: Any = None,
        n_jobs: int | None = None,
        refit: bool = True,
        error_score: float | str = "raise",
        random_state: Any = None,
    ) -> None:
        super().__init__(
            estimator,
            scoring=scoring,
            cv=cv,
            n_jobs=n_jobs,
            refit=refit,
            error_score=error_score,
            return_train_score=False,
        )
        self.param_ranges = param_ranges
        self.n_particles = n_particles
        self.n_iterations = n_iterations
        self.tol = tol
        self.patience = patience
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def _run_search(self, evaluate_candidates: Callable[..., dict[str, Any]]) -> None:
        folds = _FixedFolds(self._checked_cv_orig)

        def losses(iteration: int, trials: list[Trial]) -> np.ndarray:
            so_far = evaluate_candidates(trials, folds, {"iter": [iteration] * len(trials)})
            return -so_far["mean_test_score"][-len(trials) :]

        ranges = {name: Range.parse(*ends) for name, ends in self.param_ranges.items()}
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        swarm_search(
            losses, ranges, self.n_particles, self.n_iterations, rng, self.tol, self.patience
        )

    @staticmethod
    def _select_best_index(refit: bool, refit_metric: str, results: dict[str, Any]) -> int:
        scores = results["mean_test_score"]
        return int(np.where(np.isfinite(scores), scores, -np.inf).argmax())
