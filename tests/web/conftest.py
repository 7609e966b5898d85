import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import protocol
import pytest
from browser import start_chromium
from filled_site import FilledSite, fill
from observed_site import ObservedSite, observe
from site_server import Server


def pytest_addoption(parser: Any) -> None:
    default = Path(__file__).parents[2] / "build/bin"
    parser.addoption("--programs", type=Path, default=default, help="the folder of gpuserver")


@pytest.fixture(scope="session")
def programs(pytestconfig: Any) -> Path:
    return Path(pytestconfig.getoption("programs")).resolve()


@pytest.fixture(scope="session")
def site(programs: Path, tmp_path_factory: Any) -> Iterator[FilledSite]:
    """Shared. A test that changes it puts it back, or takes `copy`."""
    protocol.generate(tmp_path_factory.mktemp("protocol"))
    with Server(programs, tmp_path_factory.mktemp("site")) as server:
        yield fill(programs, server)


@pytest.fixture(scope="session")
def observed(programs: Path, tmp_path_factory: Any) -> Iterator[ObservedSite]:
    with Server(programs, tmp_path_factory.mktemp("observed")) as server:
        yield observe(programs, server)


@pytest.fixture
def copy(programs: Path, site: FilledSite, tmp_path: Path) -> Iterator[Server]:
    site.server.command("backup", tmp_path / "data")
    # As a restore, it would make every project private.
    with closing(sqlite3.connect(tmp_path / "data/chirpgrid.db")) as db, db:
        db.execute("DELETE FROM backup_moment")
        db.execute("DELETE FROM folder_identity")
    with Server(programs, tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def empty(programs: Path, tmp_path_factory: Any) -> Iterator[Server]:
    with Server(programs, tmp_path_factory.mktemp("empty")) as server:
        yield server


@pytest.fixture(scope="session")
def chromium() -> Iterator[Any]:
    if not shutil.which("chromedriver"):
        pytest.skip("there is no chromedriver")
    driver = start_chromium()
    yield driver
    driver.quit()
