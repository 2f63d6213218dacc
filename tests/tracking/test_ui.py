"""The MLflow UI in headless Chromium. The pictures in the manual are those that this takes."""

import json
from urllib.parse import quote

import pytest

from pilewright.tracking import registry
from pilewright.tracking.descriptions import scores_page
from pilewright.tracking.store import open_store
from tests.browser import chromium
from tests.stores import add, crown, free_port, listening, new_store, variant

NO_ASSISTANT = "localStorage['mlflow.assistant.fab.autoOpenedOnFirstLoad_v1'] = 'true'"


def comparison(runs, experiment):
    ids = quote(json.dumps(runs)), quote(json.dumps([experiment]))
    return "/#/compare-runs?runs={}&experiments={}&workflowType=machine_learning".format(*ids)


def take_pictures(root, folder):
    with open_store(root / "mlruns" / "mlflow.db") as store:
        first, second = registry.versions(store, "anchor")
        main, trials = map(store.experiment, ["pilewright-anchor", "pilewright-anchor-trials"])
        search = "tags.search = 'paper/uplift_capacity_kn'"
        children = store.runs(trials, f"tags.training = '{first.run_name}' AND {search}")[:60]
    url = f"http://127.0.0.1:{(port := free_port())}"
    with listening("ui", port=port, cwd=root), chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(90_000)
        page.add_init_script(NO_ASSISTANT)

        def picture(name, height, *shown):
            page.set_viewport_size({"width": 1400, "height": height})
            for words in shown:
                page.get_by_text(words).locator("visible=true").first.wait_for()
            page.wait_for_timeout(1500)
            page.screenshot(path=folder / f"ui-{name}.png")

        page.goto(url + scores_page(main))
        picture("runs", 520, first.run_name, "log_error", "coverage")
        for column in ("log_error", "coverage"):
            box = page.get_by_role("columnheader").filter(has_text=column).first.bounding_box()
            assert box["x"] + box["width"] <= 1400

        page.goto(url + "/#/models/pilewright-anchor?workflowType=machine_learning")
        picture("champion", 960, "@ champion", "@ challenger")

        page.goto(url + comparison([child.info.run_id for child in children], trials))
        page.locator(".parcoords").first.wait_for()
        picture("trials", 640, "learning_rate", "score")

        page.goto("about:blank")
        page.goto(url + comparison([first.run_id, second.run_id], main))
        page.get_by_text("Visualizations").click()
        picture("compare", 800, first.run_name, second.run_name)


@pytest.mark.release
def test_the_ui_shows_two_runs_their_trials_and_the_champion(
    project, anchor_run, tmp_path, tmp_path_factory
):
    with new_store(project, tmp_path_factory) as store:
        crown(store, add(store, anchor_run))
        add(store, variant(anchor_run, tmp_path))
    take_pictures(project.root, tmp_path)
