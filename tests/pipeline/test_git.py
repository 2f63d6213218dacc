"""`git add --all` takes only a project's own files."""

import pytest

from pilewright.pipeline.project.git import ALLOWED
from tests.commands import ROOT, run
from tests.stores import command

PRIVATE = ["site.xlsx", "pile.html", "logs/site.ags", "conf/tests.csv", "tests/a.csv", "src/b.json"]
PRIVATE += ["results.yaml", "mlruns/mlflow.db", ".dvc/config.local", ".env", "conf/a/b/c.txt"]


@pytest.mark.parametrize(
    "rules", [None, "/data\n/outputs\n/.pilewright\n!/mine.md\n"], ids=["new", "old"]
)
def test_saved_files_stay_out_of_git(project, rules):
    if rules:
        (project.root / ".gitignore").write_text(rules)
    for name in (*PRIVATE, "conf/experiment/mine.yaml", "mine.md", "dvc.lock"):
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).touch()
    for _ in range(2):
        command(project, "data", "list")
    run("git", "add", "--all", cwd=project.root)
    taken = set(run("git", "ls-files", cwd=project.root).stdout.split())
    assert taken.isdisjoint(PRIVATE)
    assert {"conf/experiment/mine.yaml", "data.dvc", "dvc.lock", ".dvc/config"} < taken
    assert ("mine.md" in taken) == bool(rules)
    assert (project.root / ".gitignore").read_text().count(ALLOWED) == 1


def test_a_clone_takes_all_of_its_source_and_no_saved_file():
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    assert (ROOT / ".gitignore").read_text().startswith(ALLOWED)
    assert run("git", "ls-files", "-ci", "--exclude-standard", cwd=ROOT).stdout == ""
    saved = ["pile.html", "examples/mine.xlsx", "docs/sheet.html", "tests/site.csv"]
    assert run("git", "check-ignore", *saved, cwd=ROOT).stdout.split() == saved
