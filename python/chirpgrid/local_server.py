"""A server of one's own, which keeps recordings, signals and labels from one day to the next."""

import re
import subprocess
import tempfile
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from chirpgrid.errors import Error
from chirpgrid.programs import (
    AnyPath,
    cause_of_failure,
    find_program,
    flag_words,
    path_word,
    run,
    running,
)
from chirpgrid.server import Server


class LocalServer(Server):
    """Runs gpuserver on free ports of this machine, until `close` or the end of a `with` block.

    Args:
        data_dir: The server's data folder, which is made if need be.
        programs: The folder of gpuserver and gpuclient, if they are not on the PATH.

    Attributes:
        link: The site's address, with the token that shows private signals.
    """

    def __init__(self, data_dir: AnyPath, *, programs: AnyPath | None = None) -> None:
        self._programs = programs
        self._folder = Path(path_word(data_dir))
        self._words = [find_program("gpuserver", programs), f"--data-dir={self._folder}"]
        with ExitStack() as stack:
            log = stack.enter_context(tempfile.NamedTemporaryFile())
            flags = ["--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--log-level=info"]
            process = stack.enter_context(running(self._words + flags, log, log))
            self._address = _await_line(process, Path(log.name), r"listening on (\S+)\n")
            self.link = _await_line(process, Path(log.name), r"private signals at: (\S+)\n")
            super().__init__(self.link)
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()
        self._stack.close()

    def command(self, *words: str, **flags: Any) -> str:
        """Runs any command of gpuserver, such as ("recording", "list"), and returns its output."""
        return run([*self._words, *words, *flag_words(flags)])

    def search(self, *paths: AnyPath, device: str | None = None, **flags: Any) -> None:
        """Adds recordings, with the flags of `gpuserver add`, and searches them on this machine."""
        self.command("add", *map(path_word, paths), **flags)
        client = {"server": self._address, "data_dir": self._folder / "client", "device": device}
        program = find_program("gpuclient", self._programs)
        run([program, "--exit-when-idle", *flag_words(client)])
        # The site is a second or two behind, and an export catches up.
        self.command("export", limit=1)

    def label(
        self, ids: int | Iterable[int], label: str, note: str | None = None, *, event: bool = False
    ) -> None:
        """Labels signals, or events, as "candidate", "interference" or "known-source"."""
        words = [str(int(id)) for id in (ids if isinstance(ids, Iterable) else [ids])]
        self.command("label", *words, label, note=note, event=event)


def _await_line(process: "subprocess.Popen[str]", log: Path, pattern: str) -> str:
    while not (found := re.search(pattern, log.read_text(errors="replace"))):
        if process.poll() is not None:
            messages = log.read_text(errors="replace").splitlines()
            raise Error(cause_of_failure("gpuserver", process.returncode, messages))
        time.sleep(0.02)
    return found[1]
