#!/usr/bin/env python3
"""Reads gpuserver's .dat and SigMF exports with the formats' own Python packages.

usage: check-exports.py GPUSERVER DATA_DIR RECORDING
       check-exports.py GPUCLIENT

RECORDING must have signals. The second form makes a cadence of six filterbanks, searches them, and
gives the .dat files to turboSETI's find_event_pipeline.

It needs: pip install sigmf turbo_seti 'setuptools<80'
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import sigmf.validate
from turbo_seti.find_event.find_event import read_dat
from turbo_seti.find_event.find_event_pipeline import find_event_pipeline

CHANNELS = 1 << 15
SPECTRA = 16
FFTS_SUMMED = 102
FIRST_HZ = 1500e6
STEP_HZ = -2.7939677238464355
SPECTRUM_S = 18.253611008
SCAN_INTERVAL_S = 320
TONE_SIGMAS = 30
# Each is a channel at the cadence's start, and a drift in Hz/s.
ON_TARGET = (9000, -0.11)
EVERYWHERE = (25000, 0.07)
STEADY = (3000, 0.0)


def check_dat(text: str, signals: list[dict[str, Any]]) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".dat") as file:
        file.write(text)
        file.flush()
        hits = read_dat(file.name)
    if float(hits.DELTAT[0]) * abs(float(hits.DELTAF[0])) > 1.01:  # A filterbank's.
        signals = [signal for signal in signals if "dc" not in signal["flags"]]
    else:
        assert np.allclose(hits.SNR, [signal["power"] for signal in signals], atol=1e-6)
    assert len(hits) == len(signals)
    for hit, signal in zip(hits.itertuples(), signals, strict=True):
        start_hz = signal["frequency_hz"] - signal["drift_hz_per_s"] * signal["time_s"]
        assert hit.TopHitNum == signal["id"]
        assert math.isclose(hit.Freq * 1e6, start_hz, rel_tol=0, abs_tol=0.002)
        assert math.isclose(hit.DriftRate, signal["drift_hz_per_s"], abs_tol=1e-6) or (
            hit.DriftRate == 0 and "zero-drift" in signal["flags"]
        )
        assert float(hit.obs_length) > 0 and float(hit.DELTAF) != 0
    print(hits[["FileID", "Source", "MJD", "RA", "DEC", "Freq", "DriftRate"]].head().to_string())


def channel_at(tone: tuple[int, float], time_s: float) -> int:
    return round(tone[0] + tone[1] * time_s / STEP_HZ)


def write_scan(path: Path, number: int) -> None:
    """The scans with even numbers are on the target."""
    powers = np.random.default_rng(number).gamma(
        FFTS_SUMMED, 1 / FFTS_SUMMED, (SPECTRA, 1, CHANNELS)
    )
    powers[:, 0, CHANNELS // 2] += 100
    for tone in [EVERYWHERE] if number % 2 else [EVERYWHERE, ON_TARGET, STEADY]:
        for spectrum in range(SPECTRA):
            time_s = number * SCAN_INTERVAL_S + (spectrum + 0.5) * SPECTRUM_S
            powers[spectrum, 0, channel_at(tone, time_s)] += TONE_SIGMAS / math.sqrt(
                SPECTRA * FFTS_SUMMED
            )
    with h5py.File(path, "w") as file:
        file.attrs.update(CLASS="FILTERBANK", VERSION="1.0")
        file.create_dataset("data", data=powers.astype("<f4")).attrs.update(
            source_name=f"OFF{number}" if number % 2 else "TARGET",
            fch1=FIRST_HZ / 1e6,
            foff=STEP_HZ / 1e6,
            tsamp=SPECTRUM_S,
            tstart=60000 + number * SCAN_INTERVAL_S / 86400,
            src_raj=17.2,
            src_dej=12.2,
            nchans=CHANNELS,
            nbits=32,
            nifs=1,
            data_type=1,
            telescope_id=6,
        )


def check_cadence(client: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        hit_files = [Path(folder, f"scan{number}.dat") for number in range(6)]
        for number, hits in enumerate(hit_files):
            write_scan(hits.with_suffix(".h5"), number)
            search = [client, "search", str(hits.with_suffix(".h5")), "--max-drift", "4"]
            subprocess.run([*search, "--device", "cpu", "-o", str(hits)], check=True)
        listing = Path(folder, "hits.lst")
        listing.write_text("".join(f"{hits}\n" for hits in hit_files))
        found = [
            find_event_pipeline(str(listing), filter_threshold=level, SNR_cut=10, saving=False)
            for level in (1, 2, 3)
        ]
    assert [len(events) for events in found[:2]] == [6, 3]
    assert len(found[2]) > 0
    for event in found[2].itertuples():
        assert abs(event.ChanIndx - channel_at(ON_TARGET, event.delta_t)) <= 1
        assert math.isclose(
            event.Freq * 1e6, FIRST_HZ + event.ChanIndx * STEP_HZ, abs_tol=2, rel_tol=0
        )
        assert math.isclose(event.DriftRate, ON_TARGET[1], abs_tol=0.01)
        assert math.isclose(event.SNR, TONE_SIGMAS, rel_tol=0.25)
    print(found[2][["Source", "Freq", "DriftRate", "SNR", "ChanIndx", "status"]].to_string())
    print("find_event_pipeline keeps the tone that is only on the target.")


def check_recording(program: str, data_dir: str, recording: str) -> None:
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


def main() -> None:
    if len(sys.argv) == 2:
        check_cadence(sys.argv[1])
    elif len(sys.argv) == 4:
        check_recording(*sys.argv[1:])
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
