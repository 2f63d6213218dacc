"""The objections to new tests: they repeat others, or are doubtful and have not been accepted."""

import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress

from pilewright.errors import Note, PilewrightError
from pilewright.pipeline.project.intake import CheckedFile, Objections, repeats_in
from pilewright.pipeline.registry.models import model_in_use
from pilewright.studies.kinds import BUILT_IN
from pilewright.studies.queries import query_tests


def open_queries(
    new: Sequence[CheckedFile], held: Sequence[CheckedFile], accepted: Collection[str]
) -> list[Note]:
    """A fault for each doubtful test that is not among the `accepted`, and then the remedy."""
    queries = [query for file in new for query in file.tests.query_readings()]
    for task in sorted({file.task for file in new}):
        models = [model_in_use(task, "reference")] * 2 if task in BUILT_IN else []
        with suppress(PilewrightError):  # A store that is down need not stop the work on data.
            models = [model_in_use(task), *models[1:]]
        ours, theirs = ([f.tests for f in files if f.task == task] for files in (new, held))
        queries += query_tests(ours, theirs, task, models)

    if not (waiting := [(name, fault) for name, fault in queries if name not in accepted]):
        return []
    options = " ".join(f"--accept {shlex.quote(name)}" for name in dict(waiting))
    remedy = f"Check the numbers and their units. Correct them or, if they are right, add {options}"
    return [*(fault for _, fault in waiting), Note("remedy", remedy)]


def objections(accepted: Collection[str]) -> Objections:
    return lambda new, held: repeats_in(new, held) or open_queries(new, held, accepted)
