"""Least-squares gradient boosting of exact regression trees, compiled by Numba.

Friedman (2001), Annals of Statistics 29(5), 1189-1232, algorithm 2.

A node's rows lie in one block, listed once for each feature and sorted by it. So one pass over a
list scores all its cuts, and one stable partition of the block makes the children's blocks. A tree
takes under a microsecond, so mispredicted branches count, and the inner loops avoid them. Indices
are cast to `uintp` to spare Numba's test for negative ones.

Numba renews its cache only when this file changes: keep all compiled code in it.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, uintp

from pilewright.learning.trees import LEAF

# Differences below this share of the range of y are rounding, and never choose or cause a split.
_TIE = 1e-11
_LARGE, _RUN = 200, 16  # A large node's cuts are bounded in runs, and few runs need scoring.

NODE = np.dtype(
    [
        ("threshold", "f8"),
        ("term", "f8"),  # what a leaf adds to the prediction
        ("mean", "f8"),  # of the residuals
        ("gain", "f8"),  # the fall in their sum of squares
        ("block", "i8"),  # where its rows are in `_Work.blocks`
        ("size", "i8"),
        ("depth", "u4"),
        ("left", "u4"),  # the right child comes next; a leaf leads to itself
        ("feature", "i8"),
    ]
)


_Node = Any  # a record of `NODE`, whose fields Numba reads as attributes


class Growth(NamedTuple):
    """Checked settings. `min_samples_split` is at least two leaves; `max_features` is a count."""

    n_estimators: int
    learning_rate: float
    max_depth: int
    min_samples_split: int
    min_samples_leaf: int
    max_features: int
    seed: int


class Folds(NamedTuple):
    """The rows of all folds, end to end. Fold k has those from `starts[k]` to `starts[k + 1]`."""

    x: np.ndarray  # (features, training rows), rounded to single precision
    order: np.ndarray  # likewise: each fold's rows, sorted by each feature
    y: np.ndarray  # within each fold, of mean 0 and a range near 1
    starts: np.ndarray
    x_test: np.ndarray  # (test rows, features)
    test_starts: np.ndarray
    weight: np.ndarray  # 1 / sqrt(index), as long as the largest fold


class _Work(NamedTuple):
    x: np.ndarray
    residual: np.ndarray
    blocks: np.ndarray  # three layers: the root's, and two that deeper levels use in turn
    goes_left: np.ndarray
    weight: np.ndarray
    features: np.ndarray  # in the order last drawn
    random: np.ndarray  # the generator's state
    reached: np.ndarray  # each test row's node
    sums: np.ndarray  # each test row's sum of terms


# These allocate nothing, so they can do without reference counts, which would double the time.
_inlined = njit(  # type: ignore[call-overload]
    _nrt=False,
    forceinline=True,
    error_model="numpy",
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
)


@_inlined
def _draw_feature(work: _Work, drawn: int) -> None:
    """One step of a Fisher-Yates shuffle, by SplitMix64 (Steele, Lea & Flood 2014)."""
    z = work.random[0] = work.random[0] + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    features = work.features
    pick = uintp(drawn + (np.int64(z >> np.uint64(33)) * (len(features) - drawn) >> 31))
    features[drawn], features[pick] = features[pick], features[drawn]


@njit(inline="always")
def _rows(work: _Work, node: _Node, feature: int) -> np.ndarray:
    """A node's rows, sorted by a feature."""
    start = node.block + feature * node.size
    return work.blocks[uintp(start) : uintp(start + node.size)]


@_inlined
def _score(work: _Work, x: np.ndarray, rows: np.ndarray, cut: int, excess: float) -> float:
    """sqrt(fall in variance) = |excess| / sqrt(n_left n_right), or -1 between equal values.

    `excess` is the sum of the first `cut` residuals, each less the node's mean.
    """
    score = abs(excess) * (work.weight[uintp(cut)] * work.weight[uintp(len(rows) - cut)])
    gap = x[rows[uintp(cut)]] - x[rows[uintp(cut - 1)]]
    return min(score, gap * 1e100 - 1.0)  # no branch: any gap in single precision gives over 1e50


@_inlined
def _scan(
    work: _Work, x: np.ndarray, rows: np.ndarray, mean: float, start: int, end: int, excess: float
) -> float:
    """The best score of the cuts from `start` up to `end`, given the excess before them."""
    score = -1.0
    for cut in range(start, end):
        excess += work.residual[rows[uintp(cut - 1)]] - mean
        score = max(score, _score(work, x, rows, cut, excess))
    return score


@_inlined
def _bound(
    work: _Work, rows: np.ndarray, mean: float, start: int, excess: float
) -> tuple[float, float]:
    """The excess after a run of cuts, and a score that none passes. It costs half of a scan."""
    most = 0.0
    for i in range(_RUN):
        excess += work.residual[rows[uintp(start + i - 1)]] - mean
        most = max(most, abs(excess))
    fewest_right = len(rows) - start - _RUN + 1
    return excess, most * (work.weight[uintp(start)] * work.weight[uintp(fewest_right)])


@_inlined
def _best_feature(work: _Work, node: _Node, growth: Growth) -> tuple[int, float]:
    """The feature with the best cut, the first of equals, and that cut's score.

    As in scikit-learn, draws go on past `max_features` while all drawn are constant in the node.
    """
    chosen, best, varied = LEAF, -0.5, False
    leaf, mean = growth.min_samples_leaf, node.mean
    for drawn in range(len(work.features)):
        if varied and drawn >= growth.max_features:
            break
        if growth.max_features < len(work.features):
            _draw_feature(work, drawn)
        feature = work.features[drawn]
        x, rows = work.x[feature], _rows(work, node, feature)
        if x[rows[0]] == x[rows[-1]]:
            continue
        varied, excess, score = True, 0.0, -1.0
        for i in range(leaf - 1):
            excess += work.residual[rows[i]] - mean
        start, end = leaf, len(rows) - leaf + 1
        while len(rows) > _LARGE and start + _RUN <= end:
            after, bound = _bound(work, rows, mean, start, excess)
            if bound > max(score, best):
                score = max(score, _scan(work, x, rows, mean, start, start + _RUN, excess))
            start, excess = start + _RUN, after
        score = max(score, _scan(work, x, rows, mean, start, end, excess))
        if score > best + _TIE:
            chosen, best = feature, score
    return chosen, best


@_inlined
def _is_pure(work: _Work, node: _Node) -> bool:
    rows, squares = _rows(work, node, 0), 0.0
    for i in range(len(rows)):
        squares += (work.residual[rows[i]] - node.mean) ** 2
    return squares <= _TIE**2 * len(rows)


@_inlined
def _split(work: _Work, node: _Node, left: _Node, right: _Node, score: float, leaf: int) -> None:
    """Cut the node's feature at the first place that reaches `score`."""
    x, rows, size = work.x[uintp(node.feature)], _rows(work, node, node.feature), node.size
    excess = 0.0
    for cut in range(1, size - leaf + 1):
        excess += work.residual[rows[uintp(cut - 1)]] - node.mean
        if (_score(work, x, rows, cut, excess) >= score - _TIE) & (cut >= leaf):
            break
    node.threshold = x[rows[uintp(cut - 1)]] / 2.0 + x[rows[uintp(cut)]] / 2.0
    node.gain = score * score * size
    left.size, left.mean = cut, node.mean + excess / cut
    right.size, right.mean = size - cut, node.mean - excess / (size - cut)
    left.depth = right.depth = node.depth + 1
    # Leaves need only one list of their rows, and the two ends of this list will do.
    left.block = node.block + node.feature * size
    right.block = left.block + cut


@_inlined
def _partition(work: _Work, node: _Node, left: _Node, right: _Node) -> None:
    """Give the children whole blocks, at their parent's place in another layer."""
    rows, cut = _rows(work, node, node.feature), left.size
    for i in range(len(rows)):
        work.goes_left[rows[i]] = i < cut
    layer, n_features = len(work.blocks) // 3, len(work.features)
    to_left = left.block = node.block + (layer if node.block < 2 * layer else -layer)
    to_right = right.block = to_left + cut * n_features
    block = work.blocks[uintp(node.block) : uintp(node.block + node.size * n_features)]
    for i in range(len(block)):
        row = block[i]
        is_left = np.int64(work.goes_left[row])
        work.blocks[uintp(to_left if is_left else to_right)] = row
        to_left += is_left
        to_right += 1 - is_left


@_inlined
def _grow(work: _Work, tree: np.ndarray, size: int, growth: Growth) -> int:
    """Grow a tree breadth first, take it from the residuals, and return its number of nodes."""
    root = tree[0]
    root.block, root.size, root.depth, root.mean = 0, size, 0, 0.0  # no tree moves that mean
    done, count = 0, 1
    while done < count:
        node = tree[uintp(done)]
        feature, score = LEAF, 0.0
        if node.depth < growth.max_depth and node.size >= growth.min_samples_split:
            feature, score = _best_feature(work, node, growth)
            if 0 <= score <= _TIE and _is_pure(work, node):
                feature = LEAF
        node.feature = feature
        if feature == LEAF:
            node.threshold, node.left = np.inf, done
            term = node.term = growth.learning_rate * node.mean
            rows = _rows(work, node, 0)
            for i in range(len(rows)):
                work.residual[rows[i]] -= term
        else:
            node.left, left, right = count, tree[uintp(count)], tree[uintp(count + 1)]
            count += 2
            _split(work, node, left, right, score, growth.min_samples_leaf)
            larger = max(left.size, right.size)
            if left.depth < growth.max_depth and larger >= growth.min_samples_split:
                _partition(work, node, left, right)
        done += 1
    return count


@_inlined
def _add_to_tests(work: _Work, tree: np.ndarray, folds: Folds, k: int) -> None:
    """Walk fold k's test rows down a tree, all of them a level at a time."""
    tests = range(uintp(folds.test_starts[k]), uintp(folds.test_starts[k + 1]))
    for _ in range(tree[-1].depth):
        for i in tests:
            node = tree[work.reached[i]]
            goes_right = folds.x_test[i, uintp(max(node.feature, 0))] > node.threshold
            work.reached[i] = node.left + goes_right
    for i in tests:
        work.sums[i] += tree[work.reached[i]].term
        work.reached[i] = 0


@_inlined
def _boost_fold(
    work: _Work, folds: Folds, k: int, growth: Growth, nodes: np.ndarray, keep: bool
) -> int:
    start, size = folds.starts[k], folds.starts[k + 1] - folds.starts[k]
    work.random[0] = growth.seed  # afresh, so that no fold depends on another
    for feature in range(len(work.features)):
        work.features[feature] = feature
        for i in range(size):
            work.blocks[feature * size + i] = folds.order[feature, start + i]
    kept = 0
    for _ in range(growth.n_estimators):
        tree = nodes[kept:]
        count = _grow(work, tree, size, growth)
        _add_to_tests(work, tree[:count], folds, k)
        kept += count * keep
        if count == 1 and (size < growth.min_samples_split or _is_pure(work, tree[0])):
            break  # every later tree would be this one leaf of zero
    return kept


@njit(nogil=True, cache=True, error_model="numpy")
def boost(folds: Folds, growth: Growth, nodes: np.ndarray, keep: bool) -> tuple[np.ndarray, int]:
    """Boost each fold. Returns each test row's sum of terms, and the number of nodes kept.

    `nodes` needs room for the largest tree or, to `keep` a single fold's trees, for all of them.
    """
    n_features, n_rows = folds.x.shape
    work = _Work(
        x=folds.x,
        residual=folds.y.copy(),
        blocks=np.empty(3 * n_features * len(folds.weight), np.uint32),
        goes_left=np.empty(n_rows, np.uint8),
        weight=folds.weight,
        features=np.empty(n_features, np.uint32),
        random=np.empty(1, np.uint64),
        reached=np.zeros(len(folds.x_test), np.uint32),
        sums=np.zeros(len(folds.x_test)),
    )
    kept = 0
    for k in range(len(folds.starts) - 1):
        kept = _boost_fold(work, folds, k, growth, nodes, keep)
    return work.sums, kept
