"""A public server that has searched a cadence, whose one event has a label and a note."""

from dataclasses import dataclass
from pathlib import Path

import made_up_sky as sky
from filled_site import run_client
from site_server import Server, eventually


@dataclass
class ObservedSite:
    """Recordings 1 and 2 are on target, and 3 and 4 are off it."""

    server: Server
    source_id: int


def observe(programs: Path, server: Server) -> ObservedSite:
    on, off = sky.write_cadence(server.folder)
    flags = ("--cadence", sky.CADENCE, "--max-drift", "0.2")
    server.command("add", *on, *flags)
    server.command("add", *off, *flags, "--off-target")
    server.command("project", "public", "seti-like")
    run_client(server, programs / "gpuclient", server.folder / "client", "--device", "cpu")
    eventually(lambda: server.api("signals")["total_rows"] == 6)
    (source,) = server.api("signals?recording_id=1&min_drift_hz_per_s=0.02")["signals"]
    server.command("label", str(source["id"]), "candidate", "--note", sky.NOTE)
    return ObservedSite(server, source["id"])
