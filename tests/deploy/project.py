"""A real gpuserver with small units, and real clients for it."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hosts import BIN, Host, Program, Word, run


def make_units(folder: Path, count: int, first_number: int = 1) -> Path:
    run(BIN / "make_units_for_tests", folder, count, first_number)
    return folder


class Project:
    def __init__(self, host: Host, programs: Path = BIN) -> None:
        self.host = host
        self.programs = programs
        self.data = host.folder / "server"
        self.address = ""
        self.invitation = ""
        self.added = 0

    def add_units(self, count: int) -> None:
        units = make_units(self.host.folder / f"units-{self.added}", count, self.added + 1)
        self.ask("add", units)
        self.added += count

    def serve(self, *flags: Word, env: Mapping[str, str] | None = None) -> Program:
        server = self.host.start(
            self.programs / "gpuserver", "--data-dir", self.data, *flags, env=env
        )
        self.read_join_command(server)
        return server

    def read_join_command(self, server: Program) -> None:
        found = server.wait_for_log(r"gpuclient(?: --invitation (\w+))? --server '(.*)'\n")
        self.invitation, self.address = found[1] or "", found[2]

    def ask(self, *words: Word) -> Any:
        program = self.programs / "gpuserver"
        return json.loads(run(program, "--data-dir", self.data, *words, "--json"))

    def units(self, state: str) -> int:
        return int(self.ask("status")["projects"][0]["units"][state])

    def start_client(self, *flags: Word) -> Program:
        return self.host.start(
            self.programs / "gpuclient",
            *("--server", self.address, "--data-dir", self.host.folder / "client"),
            *("--invitation", self.invitation, "--device", "cpu", "--threads", 1, *flags),
        )

    def search_all(self, *flags: Word) -> Program:
        client = self.start_client("--exit-when-idle", *flags)
        client.expect_success()
        assert self.units("done") == self.added
        return client


class FakeCards:
    """A probe and a worker in `folder`, for two made-up cards that search on the CPU.

    Like a real driver, it shows CUDA only the card in CUDA_VISIBLE_DEVICES, if that is set.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        for library in ("libcuda.so.1", "libnvidia-ml.so.1"):
            (folder / library).symlink_to(BIN / "fake_driver_for_tests.so")
        for visible in ("", "0", "1"):
            cards = (
                f'{index + 1} "Fake {index}" 90 {8 << 30} 50 0 '
                f"{visible not in ('', str(index)):d} 0"
                for index in (0, 1)
            )
            (folder / f"state{visible}").write_text("\n".join(["0 13000 580.65.06", *cards]))
        state = f"FAKE_DRIVER_STATE='{folder}/state'$CUDA_VISIBLE_DEVICES"
        self._wrap("gpuclient-probe", f"LD_LIBRARY_PATH='{folder}' {state}", "gpuclient-probe")
        for worker in ("gpuclient-cuda", "gpuclient-opencl"):
            self._wrap(worker, f"SCRIPTED_WORKER_FOLDER='{folder}'", "scripted_worker_for_tests")

    def _wrap(self, name: str, variables: str, program: str) -> None:
        (self.folder / name).write_text(f"#!/bin/sh\n{variables} exec '{BIN / program}' \"$@\"\n")
        (self.folder / name).chmod(0o755)

    def add_program(self, name: str) -> None:
        shutil.copy(BIN / name, self.folder)

    @staticmethod
    def uuid(index: int) -> str:
        return "-".join(["GPU", *(str(index + 1) * digits for digits in (8, 4, 4, 4, 12))])

    def script(self, index: int, word: str) -> None:
        """tests/gpu/probe/scripted_worker.cc has the words."""
        (self.folder / f"{self.uuid(index)}.script").write_text(word)

    def events(self, index: int) -> list[str]:
        file = self.folder / f"{self.uuid(index)}.events"
        return file.read_text().split()[::2] if file.exists() else []
