#!/usr/bin/env python3
"""Reads gpuserver's .dat and SigMF exports with the formats' own Python packages.

usage: check-exports.py GPUSERVER DATA_DIR RECORDING

RECORDING must have signals. It needs: pip install pandas sigmf; pip install --no-deps turbo_seti
"""

import importlib.util
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import sigmf.validate


def load_turbo_seti_reader() -> Any:
    """Only this one module, since the whole package needs HDF5 and a compiler."""
    package = importlib.util.find_spec("turbo_seti")
    assert package and package.origin, "turbo_seti is not installed"
    path = Path(package.origin).parent / "find_event" / "find_event.py"
    spec = importlib.util.spec_from_file_location("find_event", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def check_dat(text: str, signals: list[dict[str, Any]]) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".dat") as file:
        file.write(text)
        file.flush()
        hits = load_turbo_seti_reader().read_dat(file.name)
    assert len(hits) == len(signals)
    for hit, signal in zip(hits.itertuples(), signals, strict=True):
        start_hz = signal["frequency_hz"] - signal["drift_hz_per_s"] * signal["time_s"]
        assert hit.TopHitNum == signal["id"]
        assert math.isclose(hit.Freq * 1e6, start_hz, rel_tol=0, abs_tol=0.002)
        assert math.isclose(hit.DriftRate, signal["drift_hz_per_s"], abs_tol=1e-6)
        assert math.isclose(hit.SNR, signal["power"], abs_tol=1e-6)
        assert float(hit.obs_length) > 0 and float(hit.DELTAF) > 0
    print(hits[["FileID", "Source", "MJD", "RA", "DEC", "Freq", "DriftRate"]].head().to_string())


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    program, data_dir, recording = sys.argv[1:]

    def export(form: str) -> str:
        command = [program, "export", "--data-dir", data_dir, "--recording", recording]
        return subprocess.check_output([*command, "--format", form], text=True)

    signals = json.loads(export("json"))
    assert signals, "the recording has no signals"
    check_dat(export("dat"), signals)
    metadata = json.loads(export("sigmf"))
    sigmf.validate.validate(metadata)
    assert len(metadata["annotations"]) == len(signals)
    print(f"turbo_seti and sigmf both read all {len(signals)} signals.")


if __name__ == "__main__":
    main()
