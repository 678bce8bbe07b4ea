"""The package, installed outside the checkout with nothing but its runtime dependencies."""

import json
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support.runs import OLD, ROOT, first_sync
from tests.support.syncs import links


def runtime_dependencies(name, extras=()):
    for needed in map(Requirement, distribution(name).requires or ()):
        if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield needed.name.lower()
            yield from runtime_dependencies(needed.name, needed.extras)


def python(*arguments, program=sys.executable, **options):
    return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, **options).stdout


@pytest.mark.parametrize("form", ["wheel", "sdist", "git"])
def test_an_installed_package_runs_the_job(db, dsn, tmp_path, form):
    if form != "git":
        python("-m", "build", "--no-isolation", f"--{form}", "--outdir", tmp_path / "dist", ROOT)
    elif not (ROOT / ".git").exists():
        pytest.skip("The source is not a git checkout")
    source = f"git+{ROOT.as_uri()}" if form == "git" else next((tmp_path / "dist").iterdir())

    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    python("-m", "pip", "install", *offline, "--target", packages, source)
    # Links to this environment's copies stand for a download.
    for needed in map(distribution, set(runtime_dependencies("awsrel-pg"))):
        for top in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
            (packages / top).symlink_to(needed.locate_file(top))

    first_sync(db)
    installed = {"program": home / "bin/python", "cwd": tmp_path, "env": {"AWSREL_DSN": dsn}}
    summary = python(packages / "bin/awsrel-pg", "run", "--jobs", "2", "--format", "json", **installed)
    assert (json.loads(summary)["edges"], links(db)) == (7, OLD)
    assert b"SNS topic t" in python(packages / "bin/awsrel-pg", "show", "q", **installed)
