"""Search radio recordings with Chirpgrid, and read its servers.

    signals = chirpgrid.search("pass.sigmf-meta", max_drift=150)
    chirpgrid.draw(signals, signals.id[0])
    candidates = chirpgrid.Server("http://127.0.0.1:8080").signals(label="candidate")

The programs gpuclient and gpuserver do all the work, and must be installed.
"""

from importlib.metadata import version

from chirpgrid.drawing import draw
from chirpgrid.errors import ChirpgridWarning, Error, SearchError, ServerError, UsageError
from chirpgrid.local_server import LocalServer
from chirpgrid.searching import search
from chirpgrid.server import Server

__version__ = version("chirpgrid")
__all__ = [
    "ChirpgridWarning",
    "Error",
    "LocalServer",
    "SearchError",
    "Server",
    "ServerError",
    "UsageError",
    "draw",
    "search",
]
