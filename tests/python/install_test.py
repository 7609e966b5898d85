"""The package, as pip installs it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from sky import QUICK

import chirpgrid

CHECKOUT = Path(__file__).resolve().parents[2]


def test_the_wheel_is_typed_and_has_the_programs_version() -> None:
    package = Path(chirpgrid.__file__).parent
    assert not package.is_relative_to(CHECKOUT) and (package / "py.typed").exists()
    assert chirpgrid.__version__ in subprocess.check_output(["gpuclient", "--version"], text=True)


def test_it_installs_from_a_git_url_and_searches(sky: Path, tmp_path: Path) -> None:
    # A repository of its own also has what is not committed yet.
    shutil.copytree(CHECKOUT / "python", tmp_path / "repository/python")
    shutil.copy(CHECKOUT / ".gitignore", tmp_path / "repository")
    git = ["git", "-C", f"{tmp_path}/repository", "-c", "user.name=T", "-c", "user.email=t@test"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Package"]):
        subprocess.run(git + words, check=True)
    url = f"git+file://{tmp_path}/repository#subdirectory=python"
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run(
        ["pip", "install", "-q", *offline, "--target", tmp_path / "site", url], check=True
    )

    script = f"import chirpgrid as c; print(c.__file__, len(c.search({str(sky)!r}, **{QUICK})))"
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        text=True,
    )
    assert printed == f"{tmp_path}/site/chirpgrid/__init__.py 2\n"
