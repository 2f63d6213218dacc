"""The package as users install it, outside the checkout."""

import os
import sys
import zipfile

import pytest

from tests.browser import Page, chromium
from tests.commands import ROOT, choose_experiment, run
from tests.stores import free_port, listening

OLDEST, NEWEST = "3.11", "3.15"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    [built] = folder.iterdir()
    return built


def test_the_wheel_makes_a_project_and_predicts_with_no_checkout(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    code = "import pilewright.cli.main as cli; assert 'site' in cli.__file__; cli.main()"

    def pilewright(*words):
        path = {"PYTHONPATH": str(tmp_path / "site")}
        return run(sys.executable, "-c", code, *words, cwd=tmp_path, env=path)

    pilewright("init", "mine")
    for name in ("dvc.yaml", "conf/search/default.yaml", ".dvc/config"):
        assert (tmp_path / "mine" / name).read_bytes() == (ROOT / name).read_bytes()
    pile = ["--installation", "bored", "--diameter", "0.6", "--length", "15"]
    log = ROOT / "examples" / "site.ags"
    pilewright("predict", "pile", *pile, "--borehole", log, "--sheet", "sheet.html")
    assert "reference model" in (tmp_path / "sheet.html").read_text(encoding="utf-8")


@pytest.mark.release
@pytest.mark.parametrize(("source", "python"), [("wheel", OLDEST), ("git", NEWEST)])
def test_a_clean_install_runs_the_main_job(wheel, tmp_path, source, python):
    home = tmp_path / "env"
    run("uv", "venv", "--python", python, home, cwd=tmp_path)
    package = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    run("uv", "pip", "install", "--compile-bytecode", "--python", home, package, cwd=tmp_path)
    clean = {"PATH": f"{home / 'bin'}{os.pathsep}{os.defpath}"}
    with (
        listening("app", port=(port := free_port()), cwd=tmp_path, env=clean),
        chromium() as browser,
    ):
        page = Page(browser, f"http://127.0.0.1:{port}")
        assert page.example().startswith("PASS")
        assert b"Made-up example" in page.download()
    run("pilewright", "init", "mine", cwd=tmp_path, env=clean)
    choose_experiment(tmp_path / "mine", "smoke")
    done = run("dvc", "repro", cwd=tmp_path / "mine", env=clean)
    assert "is anchor version 1" in done.stdout
    assert "is pile version 1" in done.stdout
