"""Compare what two trainings made."""

from pandas.testing import assert_frame_equal

from pilewright.learning.trials import read_trials


def assert_same_results(ours, theirs):
    assert_frame_equal(ours.predictions(), theirs.predictions(), check_exact=True)
    assert_frame_equal(read_trials(ours.trials), read_trials(theirs.trials), check_exact=True)
    files = [path.relative_to(theirs.path) for path in theirs.path.glob("models/*/*")]
    assert len(files) >= 4
    for name in files:
        assert (ours.path / name).read_bytes() == (theirs.path / name).read_bytes(), name
