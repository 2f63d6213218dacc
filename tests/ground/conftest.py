import pytest

from pilewright.ground.readers.boreholes import read_boreholes


@pytest.fixture
def holes(tmp_path):
    """The holes of a file with this name and these lines."""

    def read(name, *lines, **options):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return read_boreholes([tmp_path / name], **options)

    return read
