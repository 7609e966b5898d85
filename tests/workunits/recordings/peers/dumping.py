"""What our readers make of a file."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np


def run_reader(path: Path | str, *flags: str) -> subprocess.CompletedProcess[bytes]:
    command = [os.environ["DUMP_RECORDING"], str(path), *flags]
    return subprocess.run(command, capture_output=True, timeout=60)


def dump(path: Path | str, dtype: str, *flags: str) -> tuple[dict[str, Any], Any]:
    run = run_reader(path, *flags)
    assert (run.returncode, run.stderr) == (0, b"")
    facts, _, values = run.stdout.partition(b"\n")
    return json.loads(facts), np.frombuffer(values, dtype)
