"""Two people's data, on real git and DVC: no pull, fetch, branch or merge loses a test."""

from dataclasses import dataclass

import pytest
import yaml

from pilewright.pipeline.project.data_versions import Contents
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.project.pointer import read_pointer
from tests.commands import run
from tests.stores import command

BUNDLED = "hao2019_centrifuge"
HEADER = "test_id,n,H/D,Dr,D (m),submerged,Qu (kN)\n"


@dataclass
class Clone:
    project: Project

    def sh(self, script, ok=True):
        return run("bash", "-ec", script, cwd=self.project.root, ok=ok)

    def add(self, name, load):
        """Add a table of one test, from a file that lies in the project's folder."""
        (self.project.root / f"{name}.csv").write_text(f"{HEADER}A{load},1,5,90,0.4,no,{load}\n")
        command(self.project, "data", "add", f"{name}.csv")

    def record(self, then=""):
        """The part of `dvc repro` that rewrites data.dvc, then a commit."""
        self.sh(f"dvc repro data.dvc; git add --all; git commit --allow-empty -m tests; {then}")

    def share(self):
        self.record("dvc push data.dvc; git push origin HEAD")

    def tables(self):
        """The tables in data/, which must be those that data.dvc names."""
        held = {path.stem for path in self.project.data("anchor").glob("*.csv")}
        named = Contents(self.project).listing(read_pointer(self.project.root / "data.dvc"))
        assert {f"anchors/{name}.csv" for name in held} == {n for n in named if n.endswith(".csv")}
        return held - {BUNDLED}


@pytest.fixture
def clones(project, tmp_path):
    ana, origin = Clone(project), tmp_path / "origin.git"
    run("git", "init", "--bare", "--initial-branch=main", origin)
    ana.sh(f"git checkout -b main; git remote add origin {origin}")
    ana.sh(f"dvc remote add --default team {tmp_path / 'remote'}")
    ana.share()
    run("git", "clone", origin, tmp_path / "ben")
    return ana, Clone(Project(tmp_path / "ben"))


def test_a_stale_folder_never_drops_a_colleagues_tests(clones):
    ana, ben = clones
    ben.record()
    ana.add("first", 81)
    ana.share()

    # A fetch fills DVC's cache, and leaves data/ behind.
    ben.sh("git pull --no-rebase --no-edit; dvc fetch data.dvc")
    ben.record()
    assert ben.tables() == {"first"}

    # A pull is refused, because he has tests of his own.
    ana.add("second", 82)
    ana.share()
    ben.add("his", 83)
    ben.sh("git pull --no-rebase --no-edit; dvc pull data.dvc", ok=False)
    ben.record()
    assert ben.tables() == {"first", "second", "his"}

    # Tests that were never pushed stop the pipeline.
    ben.share()
    ana.sh("git pull --no-rebase --no-edit origin main")
    ana.add("unpushed", 84)
    ana.record("git push origin HEAD")
    stopped = ben.sh("git pull --no-rebase --no-edit; dvc repro data.dvc", ok=False)
    assert "must `dvc push`" in stopped.stderr
    assert ben.sh("git status --porcelain").stdout == ""


def test_each_branch_keeps_its_own_tests(clones):
    ana, _ = clones
    ana.sh("git checkout -b trial")
    ana.add("trial", 81)
    ana.record("git checkout main")
    ana.add("main", 82)
    ana.record()
    assert ana.tables() == {"main"}
    ana.sh("git checkout trial; dvc checkout data.dvc")
    ana.record()
    assert ana.tables() == {"trial"}
    ana.sh("git checkout main")
    ana.record()
    assert ana.tables() == {"main"}


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_two_people_who_change_the_tests_at_once_end_with_both_changes(clones, how):
    ana, ben = clones
    for clone, load, removed in ((ana, 81, "T1"), (ben, 82, "T2")):
        clone.add("site", load)
        command(clone.project, "data", "remove", BUNDLED, removed)
    ana.share()
    ben.record(f"git pull {how} --no-edit")
    ben.share()
    ana.sh("git pull --no-rebase origin main")
    ana.record()
    for clone in clones:
        assert clone.tables() == {"site", "site-2"}
        rows = "".join(path.read_text() for path in clone.project.data("anchor").glob("*.csv"))
        assert [rows.count(f"{name},") for name in ("A81", "A82", "T1", "T2", "T3")] == [
            1,
            1,
            0,
            0,
            1,
        ]
    assert "A81" not in ben.sh("git log --patch").stdout


def test_opposed_changes_to_one_test_stop_the_merge(clones):
    ana, ben = clones
    for clone, load in ((ana, 23.5), (ben, 24.5)):
        (clone.project.root / "fix.csv").write_text(f"{HEADER}T1,1,3,85.8,0.4,no,{load}\n")
        command(clone.project, "data", "replace", BUNDLED, "fix.csv")
    ana.share()
    ben.record()
    assert "changed one test" in ben.sh("git pull --no-rebase", ok=False).stderr
    assert "data.dvc cannot be read" in command(ben.project, "data", "restore", BUNDLED, ok=False)


@pytest.mark.release
def test_an_applied_experiment_stands_and_what_it_deleted_can_be_restored(clones):
    ana, _ = clones
    ana.sh("dvc exp run --temp --name other -S seed=7 -S search.final.particles=5")
    ana.add("later", 81)
    ana.sh("dvc repro data.dvc; dvc exp apply other")
    assert "No longer in the project: data/anchors/later.csv" in ana.sh("dvc repro data.dvc").stderr
    command(ana.project, "data", "restore", "later")
    ana.sh("dvc repro prepare@anchor")
    assert ana.tables() == {"later"}
    params = yaml.safe_load(ana.project.params.read_bytes())
    assert (params["seed"], params["search"]["final"]["particles"]) == (7, 5)
