"""Small recordings with known signals, under names that try to be markup."""

import cmath
import json
import random
import struct
from array import array
from collections.abc import Sequence
from pathlib import Path

SOURCE = "<img src=x onerror=alert(4)>"
CADENCE = '"><b>night</b>&amp;'
NOTE = "</td><script>alert(5)</script> " + "W" * 80
SCAN_NAME = "<u>scan'"

LOWEST_HZ = 1420e6
CHANNEL_HZ = 3.0
SPECTRUM_S = 16.0
SPECTRA = 16
SOURCE_DRIFT_HZ_PER_S = 0.05
NOISE_LEVEL = 100
NOISE_DEVIATION = 10


def _text(word: str) -> bytes:
    return struct.pack("<i", len(word.encode())) + word.encode()


def write_filterbank(
    file: Path,
    channels: int,
    lines: Sequence[tuple[float, float, float]],
    source: str = SOURCE,
    start_s: float = 0,
) -> Path:
    """A line has a channel at time 0, a drift, and a strength in the noise's deviations."""
    header = _text("HEADER_START") + _text("source_name") + _text(source)
    for key, whole in (("data_type", 1), ("nchans", channels), ("nifs", 1), ("nbits", 32)):
        header += _text(key) + struct.pack("<i", whole)
    reals = {"fch1": LOWEST_HZ / 1e6, "foff": CHANNEL_HZ / 1e6, "tsamp": SPECTRUM_S}
    for key, real in (reals | {"tstart": 60000 + start_s / 86400}).items():
        header += _text(key) + struct.pack("<d", real)
    noise = random.Random(f"{file.name} {start_s}")
    # A wide file repeats its noise, which is slow to make.
    step = min(channels, 2_477)
    count = SPECTRA * step + 1
    pool = array("f", (noise.gauss(NOISE_LEVEL, NOISE_DEVIATION) for _ in range(count)))
    with file.open("wb") as out:
        out.write(header + _text("HEADER_END"))
        for row in range(SPECTRA):
            first = row * step
            powers = (pool * (channels // len(pool) + 2))[first : first + channels]
            for channel, drift, strength in lines:
                moved = drift * (start_s + (row + 0.5) * SPECTRUM_S) / CHANNEL_HZ
                powers[round(channel + moved)] += strength * NOISE_DEVIATION
            out.write(powers.tobytes())
    return file


def write_cadence(folder: Path) -> tuple[list[Path], list[Path]]:
    """ABAB. Only the source is an event. Gives the scans on target, and those off it."""
    source = (700, SOURCE_DRIFT_HZ_PER_S, 12)
    interference = (1500, 0, 30)
    scans = [
        write_filterbank(
            folder / f"{SCAN_NAME}{i}.fil",
            2048,
            [interference] if i % 2 else [interference, source],
            "elsewhere" if i % 2 else SOURCE,
            300 * i,
        )
        for i in range(4)
    ]
    return scans[0::2], scans[1::2]


def write_retuned(folder: Path, centres_hz: Sequence[float], tone_hz: float) -> Path:
    """SigMF at 4096 Hz, with 4 s and a tone at each centre. Its last second but one is lost."""
    noise = random.Random(1)
    count = 4 * 4096
    parts = array("f")
    for i in range(count * len(centres_hz)):
        tone = 0.4 * cmath.exp(2j * cmath.pi * tone_hz * i / 4096)
        parts.extend((tone.real + noise.gauss(0, 1), tone.imag + noise.gauss(0, 1)))
    parts[-4 * 4096 : -2 * 4096] = array("f", [0.0] * (2 * 4096))
    (folder / "retuned.sigmf-data").write_bytes(parts.tobytes())
    captures = [
        {"core:sample_start": i * count, "core:frequency": hz} for i, hz in enumerate(centres_hz)
    ]
    whole = {"core:datatype": "cf32_le", "core:sample_rate": 4096, "core:version": "1.0.0"}
    meta = folder / "retuned.sigmf-meta"
    meta.write_text(json.dumps({"global": whole, "captures": captures, "annotations": []}))
    return meta
