"""What a user is told when a training ends."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from pydantic import TypeAdapter

from pilewright.learning.metrics import LABELS
from pilewright.pipeline.project.layout import Project
from pilewright.studies.runs import RunFolder, RunRecord
from pilewright.studies.sections import Table

if TYPE_CHECKING:
    from pilewright.pipeline.registry.registration import Registration

_SHOWN = ["mean_error_pct", "median_error_pct", "id", "bias", "coverage"]


@dataclass(frozen=True)
class Outcome:
    run_id: str
    version: int
    report: Path
    record: RunRecord
    tables: list[Table]
    lines: list[str]

    @classmethod
    def of(cls, run: RunFolder, report: Path, done: "Registration") -> "Outcome":
        headlines = [table for s in run.sections() if s.headline for table in s.tables]
        tables = [_score_table(run.record), *headlines]
        lines = [*done.lines(), f"Report: {report}"]
        return cls(done.version.run_id, done.version.number, report, run.record, tables, lines)


OUTCOME = TypeAdapter(Outcome)


def keep_report(project: Project, run: RunFolder) -> Path:
    """Copy the report out of a run folder that will not last."""
    report = project.home / "outputs" / "reports" / f"{run.record.task}-{run.key[:8]}.html"
    report.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(run.report / "report.html", report)


def _score_table(record: RunRecord) -> Table:
    rows = [
        {"Target": target, "Method": method.label} | {LABELS[m]: scores.get(m) for m in _SHOWN}
        for target in record.methods[record.method].scores
        for method in record.methods.values()
        if (scores := method.scores.get(target))
    ]
    kind = "SIMULATED tests, which say nothing of real ones" if record.simulated else "tests"
    caption = f"{record.task.capitalize()}: scores on held-out {kind} ({record.data_summary})"
    return Table.of(caption, pd.DataFrame(rows))
