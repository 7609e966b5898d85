#!/usr/bin/env python3
"""Times whole recordings through add, search and export, with two builds in turn."""

import argparse
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

CRASH_INTERVAL_S = 4
KEYING_S = 0.08
# The sample rate in Hz, the length in seconds, and whether it has interference.
MADE_UP = {
    "noise": (250e3, 109, False),
    "dirty": (250e3, 109, True),
    "dirty-wide": (2.4e6, 7, True),
    "long-wide": (2.4e6, 110, False),
}


def write_recording(path: Path, rate_hz: float, duration_s: float, dirty: bool) -> None:
    """Noise. If dirty, also 12 carriers 25 to 58 dB over the noise in 1 Hz, and static crashes."""
    random = np.random.default_rng(1)
    count = int(rate_hz * duration_s)
    samples = random.standard_normal(2 * count, dtype=np.float32).view(np.complex64)
    for number in range(12 if dirty else 0):
        drift_hz_per_s = random.uniform(-5, 5) if number % 3 == 1 else 0
        start_hz = random.uniform(-0.45, 0.45) * rate_hz
        keys = int(duration_s / KEYING_S) + 1
        is_on = random.random(keys) < 0.5 if number % 3 == 2 else np.ones(keys, dtype=bool)
        amplitude = (2 * 10 ** (2.5 + 0.3 * number) / rate_hz) ** 0.5
        for key in np.flatnonzero(is_on):
            first, end = (min(round(k * KEYING_S * rate_hz), count) for k in (key, key + 1))
            times = np.arange(first, end) / rate_hz
            turns = times * (start_hz + times * (drift_hz_per_s / 2))
            angles = (2 * np.pi * (turns - np.floor(turns))).astype(np.float32)
            samples.real[first:end] += amplitude * np.cos(angles)
            samples.imag[first:end] += amplitude * np.sin(angles)
    for start_s in np.arange(1, duration_s if dirty else 0, CRASH_INTERVAL_S):
        samples[int(start_s * rate_hz) : int((start_s + 0.004) * rate_hz)] *= 30
    (100 * samples.view(np.float32)).round().astype("<i2").tofile(path)


def loopback_mebibytes() -> float:
    return int(Path("/sys/class/net/lo/statistics/rx_bytes").read_text()) / 2**20


def time_recording(bin_folder: Path, recording: Path, device: str, flags: list[str]) -> list[float]:
    """The seconds of add, of the client and of export, and the MiB that went over loopback."""
    with tempfile.TemporaryDirectory() as folder:
        server_data = ["--data-dir", f"{folder}/server"]
        gpuserver, gpuclient = str(bin_folder / "gpuserver"), str(bin_folder / "gpuclient")
        log = Path(folder, "server.log")
        with log.open("w") as output:
            command = [gpuserver, *server_data, "--listen", "127.0.0.1:0"]
            server = subprocess.Popen(command, stdout=output, stderr=output)
        try:
            while not (address := re.search(r"listening on (127\.0\.0\.1:\d+)", log.read_text())):
                if server.poll() is not None:
                    raise RuntimeError(log.read_text())
                time.sleep(0.05)
            client = [gpuclient, "--project", "seti-like", "--server", address[1], "--name", "rig"]
            client += ["--data-dir", f"{folder}/client", "--device", device, "--exit-when-idle"]
            seconds = []
            mebibytes_before = loopback_mebibytes()
            for step in (
                [gpuserver, "add", str(recording), *server_data, *flags],
                client,
                [gpuserver, "export", *server_data],
            ):
                start = time.monotonic()
                subprocess.run(step, check=True, capture_output=True)
                seconds.append(time.monotonic() - start)
            return [*seconds, loopback_mebibytes() - mebibytes_before]
        finally:
            server.terminate()
            server.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, help="the folder with the baseline's programs")
    parser.add_argument("programs", type=Path, help="the folder with the programs to compare")
    parser.add_argument("recordings", type=Path, nargs="*", help="besides the made-up ones")
    parser.add_argument("--made-up", nargs="*", choices=MADE_UP, default=list(MADE_UP)[:3])
    parser.add_argument("--tones-alone", action="store_true", help="also time `search` for tones")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--runs", type=int, default=3, help="the medians are printed")
    parser.add_argument("--narrowband-only", action="store_true", help="as the baseline searches")
    arguments = parser.parse_args()
    own_flags = ["--longest-sum", "0"] if arguments.narrowband_only else []
    builds: list[tuple[Path, list[str]]] = [
        (arguments.baseline, []),
        (arguments.programs, own_flags),
    ]
    with tempfile.TemporaryDirectory() as folder:
        made_up = []
        for name in arguments.made_up:
            made_up.append(Path(folder, f"{name}_1420MHz_{MADE_UP[name][0] / 1000:g}ksps.cs16"))
            write_recording(made_up[-1], *MADE_UP[name])
        print("seconds of add, search and export, and MiB sent: baseline | these programs | ratio")
        for recording in [*made_up, *arguments.recordings]:
            runs: list[list[list[float]]] = [[], []]
            for _ in range(arguments.runs):
                for own, (programs, flags) in zip(runs, builds, strict=True):
                    own.append(time_recording(programs, recording, arguments.device, flags))
            medians = [[statistics.median(step) for step in zip(*own, strict=True)] for own in runs]
            steps = " | ".join(" ".join(f"{s:5.2f}" for s in median) for median in medians)
            ratio = sum(medians[1][:3]) / sum(medians[0][:3])
            print(f"{steps} | {ratio:.2f} {recording.name}", flush=True)
            if arguments.tones_alone:
                search = [arguments.programs / "gpuclient", "search", recording]
                search += ["--searches", "spikes", "--device", arguments.device]
                start = time.monotonic()
                subprocess.run(search, check=True, capture_output=True)
                print(f"{time.monotonic() - start:5.2f} for tones alone, by search", flush=True)


if __name__ == "__main__":
    main()
