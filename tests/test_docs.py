"""Run the commands that the docs show. A `console` block is one that cannot be run here."""

import re
import shutil

import pytest

from tests.commands import ROOT, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
QUICK = {"predictions.md", "boreholes.md", "data.md", "load-tests.md", "design.md"}


def blocks(page, language):
    pattern = rf"^```{language}\n(.*?)^```"
    return "".join(re.findall(pattern, page.read_text("utf-8"), re.M | re.S))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[] if page.name in QUICK else pytest.mark.release)
        for page in PAGES
        if blocks(page, "bash")
    ],
)
def test_the_commands_of_a_page_run_in_order(page, project):
    shutil.copytree(ROOT / "examples", project.root / "examples")
    run("bash", "-euo", "pipefail", "-c", blocks(page, "bash"), cwd=project.root)
    run("python", "-c", blocks(page, "python"), cwd=project.root)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
