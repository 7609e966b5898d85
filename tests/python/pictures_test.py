"""A satellite's waterfall, from a local search and from a server."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.typing import NDArray
from sky import RATE_HZ, noise

import chirpgrid

PASS_S = 40
# A unit then lasts about 4 s.
SETTINGS: dict[str, Any] = {"max_drift": 60, "searches": "spikes", "longest_fft": 0.3}


def doppler_hz(time_s: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(-500 * (time_s - PASS_S / 2) / np.hypot(time_s - PASS_S / 2, 10))


def satellite(amplitude: float) -> NDArray[Any]:
    turns = np.cumsum(doppler_hz(np.arange(PASS_S * RATE_HZ) / RATE_HZ)) / RATE_HZ
    return np.asarray(noise(PASS_S) + amplitude * np.exp(2j * np.pi * turns), np.complex64)


def assert_shows_the_pass(
    source: chirpgrid.Server | pd.DataFrame, signal: Any, slower: int = 1
) -> None:
    axes = chirpgrid.draw(source, signal.id).axes[0]
    [image] = axes.images
    left, right, bottom, top = image.get_extent()
    assert top < 1 and bottom > slower * PASS_S - 1
    origin_hz = round(signal.frequency_hz) - 437e6
    green = image.get_array()[:, :, 1]
    lines, columns = green.shape
    brightest_hz = origin_hz + left + (right - left) * (green.argmax(axis=1) + 0.5) / columns
    times_s = top + (bottom - top) * (np.arange(lines) + 0.5) / lines
    assert np.mean(abs(brightest_hz - doppler_hz(times_s / slower)) < 15) > 0.95
    # The two guides lie either side of the track.
    guide_hz = origin_hz + np.mean([line.get_xdata() for line in axes.lines], axis=0)
    assert guide_hz == pytest.approx(
        doppler_hz(np.asarray(axes.lines[0].get_ydata()) / slower), abs=10
    )


@pytest.mark.parametrize("amplitude", [3, 0.45])
def test_a_local_search_draws_the_whole_pass(amplitude: float) -> None:
    signals = chirpgrid.search(
        satellite(amplitude), sample_rate=RATE_HZ, center_frequency=437e6, pictures=1, **SETTINGS
    )
    assert_shows_the_pass(signals, signals.iloc[0])
    with pytest.raises(chirpgrid.UsageError, match="no pictures of signal 99"):
        chirpgrid.draw(signals, 99)


def test_a_filterbanks_pass_is_drawn_across_its_units() -> None:
    spectra, slower = 2560, 8
    spectrum_s = slower * PASS_S / spectra
    channels = 128 + doppler_hz((np.arange(spectra) + 0.5) * spectrum_s / slower) / 8
    powers = np.random.default_rng(3).chisquare(4, size=(spectra, 256))
    powers[np.arange(spectra), np.round(channels).astype(int)] += 60
    signals = chirpgrid.search(
        powers,
        15,
        first_channel_hz=437e6 - 1024,
        channel_step_hz=8,
        spectrum_s=spectrum_s,
        pictures=1,
    )
    assert signals.attrs["searches"][0]["units"] > 1
    assert_shows_the_pass(signals, signals.iloc[0], slower)


def test_a_server_draws_the_whole_pass(tmp_path: Path) -> None:
    satellite(1).tofile(tmp_path / "pass_437MHz_2ksps.cf32")
    with chirpgrid.LocalServer(tmp_path / "server") as server:
        server.search(tmp_path / "pass_437MHz_2ksps.cf32", longest_sum=0, **SETTINGS)
        assert_shows_the_pass(server, server.signals().iloc[0])
