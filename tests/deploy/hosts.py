"""Made-up machines: each is a network namespace, which reaches nothing that a test did not wire."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CHIRPGRID_BUILD_DIR", ROOT / "build"))
BIN = BUILD / "bin"
PATIENCE_S = 240

Word = str | Path | int
T = TypeVar("T")


def require(*programs: str | Path) -> None:
    for program in programs:
        if shutil.which(program) is None:
            pytest.skip(f"{program} is not installed")


def wait_for(condition: Callable[[], T | None], what: str, patience_s: float = PATIENCE_S) -> T:
    deadline = time.monotonic() + patience_s
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.25)
    return outcome


def clean_environment(more: Mapping[str, str] | None = None) -> dict[str, str]:
    """Without the user's own settings and proxies."""
    unwanted = re.compile(r"CHIRPGRID_.*|SLURM_.*|.*_proxy", re.IGNORECASE)
    kept = {name: value for name, value in os.environ.items() if not unwanted.fullmatch(name)}
    return {**kept, "XDG_CONFIG_HOME": "/nonexistent", **(more or {})}


def run(*command: Word, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    """What a command that must succeed prints."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, env=clean_environment(env), cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True
    )
    output, errors = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
    assert done.returncode == 0, f"{' '.join(words)} gave {done.returncode}:\n{output}{errors}"
    return output


class Program:
    """A program that runs beside the test, and is killed if the test is."""

    def __init__(self, command: list[Word], log_file: Path, env: Mapping[str, str] | None) -> None:
        self.log_file = log_file
        with log_file.open("w") as log:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *map(str, command)],
                env=clean_environment(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        def find() -> re.Match[str] | None:
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log())
            assert match or not ended, f"it ended without saying {pattern}:\n{self.log()}"
            return match

        return wait_for(find, f"{pattern} in {self.log_file}")

    def expect_success(self) -> None:
        assert self.process.wait(PATIENCE_S) == 0, self.log()

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()


class Host:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self._programs: list[Program] = []
        self._holder = Program(
            ["unshare", "--net", "sh", "-c", "ip link set lo up && echo up && exec sleep infinity"],
            folder / "namespace.log",
            None,
        )
        self._holder.wait_for_log("(?m)^up$")
        self.pid = self._holder.process.pid
        self.enter: list[Word] = ["nsenter", f"--net=/proc/{self.pid}/ns/net"]

    def run(
        self, *command: Word, env: Mapping[str, str] | None = None, cwd: Path | None = None
    ) -> str:
        return run(*self.enter, *command, env=env, cwd=cwd)

    def start(self, *command: Word, env: Mapping[str, str] | None = None) -> Program:
        log_file = self.folder / f"{len(self._programs)}-{Path(str(command[0])).name}.log"
        self._programs.append(Program([*self.enter, *command], log_file, env))
        return self._programs[-1]

    def wait_for_port(self, port: int) -> None:
        wait_for(lambda: self.run("ss", "-Hltn", f"sport = {port}"), f"port {port}")

    def http_status(self, port: int, path: str) -> int:
        url = f"http://127.0.0.1:{port}{path}"
        return int(self.run("curl", "-s", "--path-as-is", "-o/dev/null", "-w%{http_code}", url))

    def shut_down(self) -> None:
        for program in [*reversed(self._programs), self._holder]:
            program.stop()


@contextlib.contextmanager
def made_up_host(folder: Path) -> Iterator[Host]:
    require("curl", "ip", "nsenter", "setpriv", "unshare")
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode != 0:
        pytest.skip("only root can make network namespaces")
    host = Host(folder)
    try:
        yield host
    finally:
        host.shut_down()
