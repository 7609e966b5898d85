"""run.sh has installed the package's wheel, and put the programs on the PATH."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from sky import QUICK, write_sky

import chirpgrid


@pytest.fixture(scope="session", autouse=True)
def plain_environment(tmp_path_factory: pytest.TempPathFactory) -> None:
    """Without the settings of whoever runs the tests, and with no display or GPU."""
    for name in [name for name in os.environ if name.startswith("CHIRPGRID_")]:
        del os.environ[name]
    home = str(tmp_path_factory.mktemp("home"))
    os.environ.update(XDG_CONFIG_HOME=home, XDG_DATA_HOME=home, IPYTHONDIR=home)
    os.environ.update(CHIRPGRID_DEVICE="cpu", MPLBACKEND="agg", no_proxy="127.0.0.1")


@pytest.fixture(scope="session")
def sky(tmp_path_factory: pytest.TempPathFactory) -> Path:
    # Matplotlib would take the dollars for mathematics, and fail on it.
    return write_sky(tmp_path_factory.mktemp("sky") / "$^$ sky_1420MHz_2ksps.cf32")


@pytest.fixture(scope="session")
def server(sky: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[chirpgrid.LocalServer]:
    with chirpgrid.LocalServer(tmp_path_factory.mktemp("server")) as server:
        server.search(sky, start="2026-03-01T12:00:00Z", **QUICK)
        yield server
