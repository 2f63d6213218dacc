import pytest

from pilewright.ground.readers.boreholes import read_boreholes
from tests.ground.made_up import ags_lines


@pytest.fixture
def holes(tmp_path):
    """The holes of a file with this name and these lines."""

    def read(name, *lines, **options):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return read_boreholes([tmp_path / name], **options)

    return read


@pytest.fixture
def ags(holes):
    """The holes of an AGS4 file, from each group's headings and rows, parted by bars."""

    def read(**groups):
        return holes("log.ags", *ags_lines(**groups))

    return read
