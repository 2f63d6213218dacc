"""A spreadsheet's error value is never a blank, and does no harm where it is not read."""

import openpyxl
import pytest

from pilewright.errors import InputError
from pilewright.ground.readers.boreholes import read_boreholes
from pilewright.inputs.columns import Column
from pilewright.inputs.tables import read_table

COLUMNS = (Column("load_kn", required=True), Column("depth_m"), Column.text("name"))
HEADER = ["load_kn", "depth_m", "name", "check"]


@pytest.fixture(params=["csv", "xlsx"])
def read(request, tmp_path):
    def table(*rows):
        path = tmp_path / f"t.{request.param}"
        if request.param == "csv":
            path.write_text("\n".join(",".join(str(cell or "") for cell in row) for row in rows))
        else:
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(path)
        return read_table(path, COLUMNS).frame()

    return table


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ([1, "#N/A", "B"], "depth_m is '#N/A'"),
        ([1, 2, "#VALUE!"], "name is '#VALUE!'"),
        ([1, "#BEZUG!"], "depth_m is '#BEZUG!'"),
        (["#REF!", "#DIV/0!", "#NAME?"], "load_kn is '#REF!'"),
        (["#NUM!"], "load_kn is '#NUM!'"),
    ],
)
def test_an_error_names_its_cell(read, row, says):
    with pytest.raises(InputError, match=f"row 3: {says}: that is a spreadsheet's error"):
        read(HEADER, [1, 2, "A"], row, [3, 4, "C"])


def test_an_error_in_the_header_may_hide_a_column(read):
    with pytest.raises(InputError, match="row 1: a column's name is '#REF!'"):
        read(["load_kn", "#REF!"], [1, 2])


def test_an_error_that_is_not_read_does_no_harm(read):
    frame = read(["Title", "#REF!"], HEADER, [1, 2, "#1", "#N/A"], [None, None, None, "#DIV/0!"])
    assert frame.to_numpy().tolist() == [[1, 2, "#1"]]


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.csv", "depth_m,N\n1,#N/A", "row 2"),
        ("a.csv", "depth_m,N,GWL (m)\n1,2,#N/A", "row 2"),
        ("a.csv", "Water level (m),#REF!\ndepth_m,N\n1,2", "row 1"),
        ("a.ags", '"**ISPT"\n"*HOLE_ID","*ISPT_TOP","*ISPT_MAIN"\n"A","1","#VALUE!"', "line 3"),
    ],
)
def test_an_error_in_a_log(tmp_path, name, text, place):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{place}: .*spreadsheet's error"):
        read_boreholes([tmp_path / name])
