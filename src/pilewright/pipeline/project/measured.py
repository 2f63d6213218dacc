"""The measured tests of the project at hand, which a sheet shows beside a prediction."""

import pandas as pd

from pilewright.pipeline.project.layout import Project
from pilewright.studies.datasets import table_files
from pilewright.studies.reading import read_dataset


def measured_tests(task: str) -> pd.DataFrame | None:
    project = Project.find()
    files = table_files(project.data(task)) if project else []
    tests = read_dataset(task, files) if files else None
    return tests.table if tests and not tests.simulated else None
