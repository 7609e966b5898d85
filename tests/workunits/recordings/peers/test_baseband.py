"""VDIF and DADA, against baseband: its sample files from telescopes, and files that it writes."""

from pathlib import Path
from typing import Any

import astropy.units as u
import numpy as np
import pytest
from astropy.time import Time
from astropy.utils import iers
from baseband import dada, data, mark5b, vdif
from dumping import dump, run_reader

iers.conf.auto_download = False
START = Time("2021-03-04T05:06:07.5")
# Baseband's values over ours, which lie within [-1, 1].
VDIF_SCALES = {1: 2, 2: 4, 4: 8 / 2.95, 8: 128 / 35.5}


def noise(shape: tuple[int, ...], is_complex: bool) -> Any:
    parts = np.random.default_rng(1).normal(size=(2, *shape))
    return parts[0] + 1j * parts[1] if is_complex else parts[0]


def compare(path: Path | str, theirs: Any, expected: Any, scale: float, *flags: str) -> Any:
    """`expected` is samples by the rest, in the order of our streams."""
    facts, ours = dump(path, "c8", *flags)
    assert facts["sample_rate_hz"] == pytest.approx(theirs.sample_rate.to_value(u.Hz), rel=1e-12)
    assert abs(Time(facts["start_utc"]) - theirs.start_time) < 1 * u.us
    streams = expected.reshape(len(expected), -1).T
    assert facts["channels"] * facts["polarisations"] == len(streams)
    np.testing.assert_allclose(ours.reshape(streams.shape) * scale, streams, rtol=1e-6, atol=1e-6)
    return facts


def compare_vdif(path: Path | str, rate_hz: float | None = None) -> Any:
    rate = rate_hz and rate_hz * u.Hz
    with vdif.open(path, "rs", squeeze=False, sample_rate=rate, fill_value=np.nan) as theirs:
        flags = [str(rate_hz)] if rate_hz else []
        return compare(path, theirs, theirs.read(), VDIF_SCALES[theirs.bps], *flags)


def compare_dada(path: Path | str, files: Any = None) -> Any:
    with dada.open(files or path, "rs", squeeze=False) as theirs:
        samples = theirs.read().transpose(0, 2, 1)
        if not theirs.header0.sideband:
            signs = (-1) ** np.arange(len(samples))[:, None, None]
            samples = samples.conj() if theirs.complex_data else samples * signs
        facts = compare(path, theirs, samples, 128)
        assert facts["polarisations"] == theirs.header0["NPOL"]
        return facts


def write_vdif(path: Path, edv: Any, bits: int, is_complex: bool, shape: tuple[int, int]) -> None:
    """1.5 s, in frames of 1,000 bytes or as near as whole words allow."""
    threads, channels = shape
    per_frame = (8000 if channels == 1 else 8192) // bits // channels // (2 if is_complex else 1)
    rate = {"sample_rate": 2000 * per_frame * u.Hz if edv in (1, 3) else 20 * per_frame * u.Hz}
    header = {"edv": edv, "bps": bits, "complex_data": is_complex, "nchan": channels}
    with vdif.open(
        path,
        "ws",
        squeeze=False,
        nthread=threads,
        samples_per_frame=per_frame,
        time=START,
        **rate,
        **header,
    ) as file:
        file.write(noise((30 * per_frame, threads, channels), is_complex))


def test_vlba_sample() -> None:
    assert compare_vdif(data.SAMPLE_VDIF)["polarisations"] == 2


@pytest.mark.parametrize(
    ("path", "rate_hz"),
    [
        (data.SAMPLE_MWA_VDIF, 1.28e6),
        (data.SAMPLE_AROCHIME_VDIF, 390625),
        (data.SAMPLE_BPS1_VDIF, 8e6),
    ],
)
def test_samples_without_a_rate(path: str, rate_hz: float) -> None:
    compare_vdif(path, rate_hz)
    assert b"--sample-rate" in run_reader(path).stderr


def test_corrupt_sample_is_refused() -> None:
    assert run_reader(data.SAMPLE_DRAO_CORRUPT, "1e6").returncode == 1


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize(
    ("edv", "shape"), [(False, (1, 1)), (0, (3, 4)), (0, (1, 64)), (1, (2, 2)), (3, (2, 1))]
)
def test_written_vdif(
    tmp_path: Path, edv: Any, bits: int, is_complex: bool, shape: tuple[int, int]
) -> None:
    write_vdif(tmp_path / "a.vdif", edv, bits, is_complex, shape)
    compare_vdif(tmp_path / "a.vdif")


def test_invalid_and_lost_frames(tmp_path: Path) -> None:
    path = tmp_path / "a.vdif"
    write_vdif(path, 3, 2, False, (2, 1))
    frames = np.fromfile(path, "u1").reshape(-1, 1032)
    frames[7, 3] |= 0x80
    np.delete(frames, [20, 30, 31], axis=0).tofile(path)
    with pytest.warns(UserWarning):
        compare_vdif(path)
    assert np.isnan(dump(path, "c8")[1]).sum() == 4 * 4000


def test_mark5b_in_vdif(tmp_path: Path) -> None:
    with (
        mark5b.open(data.SAMPLE_MARK5B, "rb", kday=56000, nchan=8, bps=2) as source,
        open(tmp_path / "a.vdif", "wb") as file,
    ):
        for _ in range(4):
            vdif.VDIFFrame.from_mark5b_frame(source.read_frame()).tofile(file)
    # Baseband cannot open such frames as a stream, so the original stands in for them.
    with mark5b.open(
        data.SAMPLE_MARK5B, "rs", sample_rate=32 * u.MHz, kday=56000, nchan=8
    ) as theirs:
        compare(tmp_path / "a.vdif", theirs, theirs.read(), VDIF_SCALES[2], "32e6")


def test_dada_samples() -> None:
    assert compare_dada(data.SAMPLE_DADA)["low_hz"] == 312e6
    assert compare_dada(data.SAMPLE_MEERKAT_DADA)["low_hz"] == 1200e6


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("is_upper", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (2, 1), (1, 3), (2, 4)])
@pytest.mark.parametrize("name", ["a.dada", "a_{obs_offset:016d}.000000.dada"])
def test_written_dada(
    tmp_path: Path, name: str, shape: tuple[int, int], is_upper: bool, is_complex: bool
) -> None:
    header = dada.DADAHeader.fromvalues(
        complex_data=is_complex,
        sample_shape=shape,
        sample_rate=3 * u.MHz,
        sideband=is_upper,
        samples_per_frame=1000,
        start_time=START,
        offset=2 * u.s,
    )
    with dada.open(str(tmp_path / name), "ws", header0=header, squeeze=False) as file:
        file.write(20 * noise((3000, *shape), is_complex))
    files = sorted(map(str, tmp_path.iterdir()))
    compare_dada(files[-1], files if len(files) > 1 else None)
