import subprocess
import sys
import tracemalloc
from dataclasses import asdict

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pilewright.errors import InputError
from pilewright.learning.boosting import BoostedTreesRegressor, boosted_fold_predictions
from pilewright.learning.trees import LEAF, TreeEnsemble


@pytest.fixture
def ensemble():
    """100, plus 1 if x0 <= 2, else 2 if x1 <= 5, else 3; plus 0.5; plus 10 if x1 <= 0, else 20."""
    return TreeEnsemble(
        n_features=2,
        baseline=100.0,
        roots=np.array([0, 5, 6]),
        feature=np.array([0, LEAF, 1, LEAF, LEAF, LEAF, 1, LEAF, LEAF]),
        value=np.array([2, 1, 5, 2, 3, 0.5, 0, 10, 20]),
    )


def test_predictions_by_hand(ensemble):
    rows = [[2, 9], [3, 5], [3, 6], [3, 0], [2, 9]]
    assert_array_equal(ensemble.predict(rows), [121.5, 122.5, 123.5, 112.5, 121.5])
    assert ensemble.predict(np.empty((0, 2))).shape == (0,)


def test_a_stored_ensemble_is_plain_values_and_read_only_arrays(ensemble):
    stored = asdict(ensemble)
    assert {type(value) for value in stored.values()} == {int, float, np.ndarray}
    restored = TreeEnsemble(**stored)
    assert_array_equal(restored.predict([[3, 6]]), [123.5])
    with pytest.raises(ValueError, match="read-only"):
        restored.value[0] = 0


@pytest.mark.parametrize(
    ("rows", "message"),
    [([[1, 2, 3]], "rows of 2 features"), ([[1, 2], [np.nan, 2]], r"X\[1, 0\] is nan")],
)
def test_rows_that_cannot_be_placed_are_refused(ensemble, rows, message):
    with pytest.raises(InputError, match=message):
        ensemble.predict(rows)


def test_more_cells_than_an_integer_can_number_stay_apart():
    # Stump k adds k + 1 if feature k is set. Numbered in 64 bits, the first features would be lost.
    n = 80
    ensemble = TreeEnsemble(
        n_features=n,
        baseline=0.0,
        roots=np.arange(n) * 3,
        feature=np.ravel([[k, LEAF, LEAF] for k in range(n)]),
        value=np.ravel([[0.5, 0, k + 1] for k in range(n)]),
    )
    assert_array_equal(ensemble.predict(np.eye(n)), np.arange(n) + 1)


def test_many_rows_match_the_kernel_in_bounded_memory():
    rng = np.random.default_rng(0)
    X, y = rng.random((20_000, 3)), rng.random(20_000)
    settings = {"n_estimators": 300, "learning_rate": 0.02}
    ensemble = BoostedTreesRegressor(**settings).fit(X[:30], y[:30]).ensemble_
    tracemalloc.start()
    found = ensemble.predict(X)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    (expected,) = boosted_fold_predictions(X, y, [(range(30), range(len(X)))], **settings)
    assert_array_equal(found, expected)
    assert peak_bytes < 8e6  # one number for each row and tree would take 48 MB


def test_it_loads_neither_scikit_learn_nor_numba():
    code = "import sys, pilewright.learning.trees; print({'sklearn', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
