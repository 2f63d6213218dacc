"""The packaged models are those that today's code fits to the public tests."""

import pandas as pd
import pytest

import pilewright
from pilewright.errors import PilewrightError
from pilewright.pipeline.reference import rebuild
from pilewright.pipeline.training.preparation import prepare
from pilewright.studies.stored import StoredModel, reference_folder
from tests.commands import run


@pytest.mark.parametrize("task", ["anchor", "pile"])
def test_a_reference_model_is_what_a_new_fit_gives(task, project, request, monkeypatch, tmp_path):
    if task == "pile":
        piles = request.getfixturevalue("shared_data") / "piles"
        run("pilewright", "data", "fetch", "--from", piles, cwd=project.root)
    dataset = prepare(task, project.data(task)).dataset
    shipped = StoredModel.load(reference_folder(task))
    assert (shipped.card.data_hash, shipped.card.simulated) == (dataset.hash, False)

    monkeypatch.chdir(tmp_path)
    targets = list(shipped.card.scores)
    cases = dataset.table.drop(columns=targets)
    fitted = pilewright.build_model(task).fit(cases, dataset.table[targets].squeeze("columns"))
    columns = [target + end for target in targets for end in ("", "_low", "_high")]
    # Another processor may break a near-tie in a search the other way.
    assert shipped.predict(cases)[columns].to_numpy() == pytest.approx(
        pd.DataFrame(fitted.predictor_.answer(cases).numbers)[columns].to_numpy(), rel=0.02
    )
    assert all(check.passed for check in shipped.predictor.physical_checks())


def test_simulated_piles_cannot_become_the_reference(project):
    with pytest.raises(PilewrightError, match="public tests alone"):
        rebuild(project, "pile")
