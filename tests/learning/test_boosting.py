"""The boosting kernel, with scikit-learn's GradientBoostingRegressor as its oracle."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import KFold
from sklearn.utils.estimator_checks import check_estimator

from pilewright.errors import InputError
from pilewright.learning.boosting import (
    BoostedTreesRegressor,
    BoostingFolds,
    boosted_fold_predictions,
)

seeds = st.integers(0, 2**32 - 1)


def tree_settings(least_leaf=1, **more):
    return st.fixed_dictionaries(
        {
            "max_depth": st.none() | st.integers(1, 15),
            "min_samples_split": st.integers(2, 40),
            "min_samples_leaf": st.integers(least_leaf, least_leaf + 8),
            "n_estimators": st.integers(1, 12),
            "learning_rate": st.floats(0.01, 0.6),
            **more,
        }
    )


def table(seed, rows, features=4, levels=None):
    """A noisy smooth target. With few `levels`, features repeat and many splits tie."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, features))
    if levels:
        X = np.floor(X * levels) / levels
    return X, 4 * X[:, 0] + np.sin(6 * X[:, -1]) + rng.normal(0, 0.3, rows)


def oracle(X, y, **settings):
    return GradientBoostingRegressor(**{"random_state": 0} | settings).fit(X, y)


def fitted(X, y, **settings):
    return BoostedTreesRegressor(**settings).fit(X, y)


def test_two_stumps_by_hand():
    # The mean is 3. Stump 1 cuts at 2.5 and adds -1 or +3; the residuals are then -2, 0, -1, 3.
    # Stump 2 cuts there again and adds -0.5 or +1.5.
    model = fitted(
        [[0], [1], [2], [3]], [0, 2, 1, 9], max_depth=1, n_estimators=2, learning_rate=0.5
    )
    assert_allclose(model.predict([[-9], [2.5], [2.5001], [9]]), [1.5, 1.5, 7.5, 7.5])


@given(seeds, st.integers(60, 300), st.integers(1, 6), tree_settings(least_leaf=14))
def test_unseen_rows_and_importances_match_without_tied_splits(seed, rows, features, settings):
    # Two features seldom part a node alike when its leaves are this large.
    X, y = table(seed, rows, features)
    train, test = np.arange(15, rows), np.arange(15)
    expected = oracle(X[train], y[train], **settings)
    (found,) = boosted_fold_predictions(X, y, [(train, test)], **settings)
    assert_allclose(found, expected.predict(X[test]), atol=1e-10)
    importances = fitted(X[train], y[train], **settings).feature_importances_
    assert_allclose(importances, expected.feature_importances_, atol=1e-10)


@given(seeds, st.integers(2, 150), st.sampled_from([None, 3, 10]), tree_settings())
def test_training_rows_match_at_any_leaf_size(seed, rows, levels, settings):
    # Features that part a node alike tie, but give its own rows the same predictions.
    X, y = table(seed, rows, levels=levels)
    expected = oracle(X, y, **settings).predict(X)
    assert_allclose(fitted(X, y, **settings).predict(X), expected, atol=1e-10)


def test_thresholds_are_midpoints_in_single_precision():
    X, y = table(0, 30, features=1)
    values = np.sort(X[:, 0]).astype(np.float32).astype(float)
    middles = (values[1:] + values[:-1]) / 2
    edges = (middles * np.array([[1 - 1e-7], [1 - 1e-12], [1], [1 + 1e-12], [1 + 1e-7]])).ravel()
    settings = {"max_depth": 9, "n_estimators": 3}
    expected = oracle(X, y, **settings).predict(edges[:, None])
    assert_allclose(fitted(X, y, **settings).predict(edges[:, None]), expected, atol=1e-12)


@pytest.mark.parametrize("max_features", [1, 0.6])
def test_feature_sampling_matches_in_distribution(max_features):
    X, y = table(1, 46, features=5, levels=4)
    X[:, 1], X[:, 2] = 7.0, X[:, 2] > 0.6  # constant in every node, and in many
    settings = {"max_features": max_features, "max_depth": 4, "min_samples_leaf": 2}
    settings |= {"n_estimators": 4, "learning_rate": 0.5}

    def draws(fit):
        models = [fit(X[:36], y[:36], random_state=seed, **settings) for seed in range(300)]
        return np.array([[*m.predict(X[36:]), *m.feature_importances_] for m in models])

    found, expected = draws(fitted), draws(oracle)
    standard_error = np.sqrt((found.var(axis=0) + expected.var(axis=0)) / 300)
    assert (abs(found.mean(axis=0) - expected.mean(axis=0)) <= 4 * standard_error).all()
    assert_allclose(found.std(axis=0), expected.std(axis=0), rtol=0.3)


def test_a_split_that_gains_nothing_still_opens_the_way_to_an_interaction():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert_allclose(fitted(X, y, n_estimators=1, learning_rate=1).predict(X), y)


sampled = tree_settings(
    max_features=st.sampled_from([None, 1, 0.5, 0.8]),
    random_state=seeds,
    n_estimators=st.integers(1, 300),
    min_samples_split=st.integers(2, 8),
    min_samples_leaf=st.integers(1, 4),
)


@given(seeds, st.integers(5, 90), sampled)
def test_each_fold_is_exactly_the_model_that_fit_gives(seed, rows, settings):
    X, y = table(seed, rows, levels=5)
    splits = list(KFold(4, shuffle=True, random_state=seed).split(X))
    found = boosted_fold_predictions(X, y, iter(splits), **settings)
    for predictions, (train, test) in zip(found, splits, strict=True):
        assert_array_equal(predictions, fitted(X[train], y[train], **settings).predict(X[test]))


@given(seeds, sampled)
def test_rounding_and_row_order_do_not_choose_between_tied_splits(seed, settings):
    X, y = table(seed, 33, levels=4)
    y = y.round(1)
    rng = np.random.default_rng(seed)
    nudged = np.nextafter(y, rng.choice([-np.inf, np.inf], len(y)))
    train, test = np.arange(25), np.arange(25, 33)
    (expected,) = boosted_fold_predictions(X, y, [(train, test)], **settings)
    (found,) = boosted_fold_predictions(X, nudged, [(rng.permutation(train), test)], **settings)
    assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize(("scale", "offset"), [(1e-300, 0), (1e-9, 0), (1e300, 0), (-1, 1e8)])
def test_the_unit_and_origin_of_y_change_nothing(scale, offset):
    X, y = table(2, 40, levels=4)
    expected = fitted(X[:30], y[:30], max_depth=5).predict(X[30:])
    found = fitted(X[:30], offset + scale * y[:30], max_depth=5).predict(X[30:])
    assert_allclose((found - offset) / scale, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("X", "y", "settings", "mean"),
    [
        (table(0, 70)[0], np.full(70, 0.1), {}, 0.1),
        (np.ones((4, 4)), [1, 2, 3, 6], {"max_features": 1}, 3),
        (np.ones((1, 4)), [5], {}, 5),
        (np.eye(4), [1, 2, 3, 6], {"min_samples_leaf": 15}, 3),
    ],
    ids=["constant y", "constant features", "one row", "too few rows for two leaves"],
)
def test_with_nothing_to_split_the_mean_is_predicted(X, y, settings, mean):
    model = fitted(X, y, **settings)
    assert_array_equal(model.predict(np.eye(4)), mean)
    assert_array_equal(model.feature_importances_, 0)


def test_splits_may_repeat_rows_use_masks_and_test_nothing():
    X, y = table(3, 80, features=1)
    drawn, mask = np.random.default_rng(0).integers(60, size=100), np.arange(80) < 50
    splits = [(drawn, [70, 70, 0]), (drawn, []), (mask, ~mask)]
    repeated, empty, masked = boosted_fold_predictions(X, y, splits, n_estimators=20)
    assert_allclose(repeated, oracle(X[drawn], y[drawn], n_estimators=20).predict(X[[70, 70, 0]]))
    assert empty.shape == (0,)
    assert_allclose(masked, oracle(X[mask], y[mask], n_estimators=20).predict(X[~mask]))


def test_prepared_folds_survive_pickling_and_sharing_between_threads():
    X, y = table(4, 40, levels=5)
    splits = list(KFold(5).split(X))
    folds = pickle.loads(pickle.dumps(BoostingFolds(X, y, splits)))
    trials = [{"n_estimators": 500, "max_features": 2, "random_state": s} for s in range(8)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda settings: folds.predict(**settings), trials))
    for predictions, settings in zip(found, trials, strict=True):
        expected = boosted_fold_predictions(X, y, splits, **settings)
        assert_array_equal(predictions, np.concatenate(expected))
    assert not np.allclose(found[0], found[1])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_depth", 0),
        ("min_samples_split", 1),
        ("min_samples_leaf", 0.2),
        ("n_estimators", "50"),
        ("learning_rate", float("nan")),
        ("learning_rate", 2.5),
        ("max_features", 5),
        ("max_features", 1.5),
        ("max_features", "sqrt"),
        ("random_state", -1),
    ],
)
def test_an_impossible_setting_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"{name} is {value!r}; give"):
        fitted(*table(0, 9), **{name: value})


def test_an_unknown_setting_is_refused():
    with pytest.raises(TypeError, match="subsample"):
        boosted_fold_predictions(*table(0, 9), [([0, 1], [2])], subsample=0.5)


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ([], "no splits"),
        ([([0], [1]), ([], [1])], "Split 1 has no training rows"),
        ([([0, 9], [1])], "Split 0 must pick from 9 rows"),
        ([([0, 1], [2.5])], "Split 0 must pick from 9 rows"),
    ],
)
def test_impossible_splits_are_refused(splits, message):
    with pytest.raises(InputError, match=message):
        boosted_fold_predictions(*table(0, 9), splits)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0], [np.nan]], [1, 2]),
        ([[0], [np.inf]], [1, 2]),
        ([[0], [1]], [1, np.nan]),
        ([[0], [1]], [1, None]),
    ],
)
def test_values_that_are_not_finite_are_refused(X, y):
    with pytest.raises(ValueError, match=r"NaN|inf"):
        boosted_fold_predictions(X, y, [([0, 1], [0])])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_is_a_scikit_learn_estimator():
    check_estimator(BoostedTreesRegressor())


@pytest.mark.parametrize(("levels", "leaf"), [(None, 1), (None, 40), (7, 1)])
def test_large_nodes_skip_no_cut_that_could_win(levels, leaf):
    X, y = table(1, 3000, levels=levels)
    settings = {"max_depth": 4, "min_samples_leaf": leaf, "n_estimators": 25, "learning_rate": 0.5}
    assert_allclose(fitted(X, y, **settings).predict(X), oracle(X, y, **settings).predict(X))
