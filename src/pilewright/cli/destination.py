"""Print a prediction and write its files, never over an input."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import typer

from pilewright.cli.cases import show
from pilewright.cli.output import note, print_json
from pilewright.errors import InputError
from pilewright.pipeline.project.layout import Project

if TYPE_CHECKING:
    import pandas as pd

    from pilewright.anchors.design import AnchorDesign
    from pilewright.piles.design.answers import PileDesign
    from pilewright.reporting.answers import Design

_MOST_IN_A_TABLE = 200


@dataclass(frozen=True)
class Delivery:
    """Where results go. It refuses a bad place at once, before anything is calculated."""

    units: str
    as_json: bool
    out: Path | None
    sheet: Path | None
    inputs: Sequence[Path | None]

    def __post_init__(self) -> None:
        self._check("--out", self.out, (".csv", ".json", ".xlsx"))
        self._check("--sheet", self.sheet, (".html", ".htm"))

    def _check(self, option: str, path: Path | None, suffixes: Sequence[str]) -> None:
        if path is None:
            return
        if path.suffix.lower() not in suffixes:
            raise InputError(f"{option} is {path}; end its name in {' or '.join(suffixes)}.")
        if path.exists() and any(
            each and each.exists() and path.samefile(each) for each in self.inputs
        ):
            raise InputError(f"{option} would overwrite the input {path}; choose another name.")
        if (project := Project.find()) and path.resolve().is_relative_to(
            (project.root / "data").resolve()
        ):
            raise InputError(
                f"{option} is in data/, where it would pass for measured tests; put it elsewhere."
            )

    def anchors(self, design: "AnchorDesign") -> None:
        from pilewright.reporting import anchor_summary

        def page() -> str:
            from pilewright.reporting.anchor_sheet import anchor_sheet

            return anchor_sheet(design, _measured("anchor"), self.units, self._names())

        self._deliver(design, anchor_summary, page)

    def piles(self, design: "PileDesign") -> None:
        from pilewright.reporting import pile_summary

        def page() -> str:
            from pilewright.reporting.pile_sheet import pile_sheet

            return pile_sheet(design, _measured("pile"), self.units, self._names())

        self._deliver(design, pile_summary, page)

    def _names(self) -> list[str]:
        return [path.name for path in self.inputs if path]

    def _deliver(self, design: "Design", summary: ModuleType, page: Callable[[], str]) -> None:
        """Both files are made before either is written."""
        files = {self.sheet: page().encode()} if self.sheet else {}
        files |= {self.out: self._content(design, self.out.suffix.lower())} if self.out else {}
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        self._print(design, summary)
        status = design.results["range_status"]
        if outside := int((status == "outside").sum()):
            note(
                f"Outside the tested range, with no number: {outside:,} of {len(status):,}. "
                "--extrapolate gives one, marked."
            )
        if refused := int((status == "refused").sum()):
            note(f"Refused by the borehole log, with no number: {refused:,} of {len(status):,}.")
        for path in files:
            note(f"Wrote {path}.")

    def _content(self, design: "Design", suffix: str) -> bytes:
        from pilewright.reporting import answers

        if suffix == ".xlsx":
            from pilewright.reporting.workbook import workbook

            return workbook(design, self.units)
        if suffix == ".json":
            return json.dumps(answers.as_json(design, self.units), indent=2).encode() + b"\n"
        return answers.as_csv(design, self.units).encode()

    def _print(self, design: "Design", summary: ModuleType) -> None:
        from pilewright.reporting import answers

        if self.as_json:
            return print_json(answers.as_json(design, self.units))
        model = f"Model: {answers.model_line(design.model)}."
        if len(design.results) <= _MOST_IN_A_TABLE:
            show(summary.tables(design, self.units), summary.remarks(design))
            return typer.echo(model)
        if not self.out:
            typer.echo(answers.as_csv(design, self.units), nl=False)
        return note(model)


def _measured(task: str) -> "pd.DataFrame | None":
    """The tests in the data folder of the project, if this is one and it has any."""
    from pilewright.studies.datasets import table_files
    from pilewright.studies.stored import task_module

    files = table_files(project.data(task)) if (project := Project.find()) else []
    return task_module(task, "table").read_tests(files) if files else None
