"""chirpgrid.search, against the real gpuclient."""

import io
import os
import re
import signal
import subprocess
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from sky import QUICK, RATE_HZ, noise, voltages, write_sky

import chirpgrid

TUNED: dict[str, Any] = {"sample_rate": RATE_HZ, "center_frequency": 1420e6, **QUICK}


def start_hz(signals: pd.DataFrame) -> list[float]:
    """From the centre, at the first sample."""
    return list(signals.frequency_hz - signals.drift_hz_per_s * signals.time_s - 1420e6)


def test_a_file_gives_the_exports_rows_and_what_was_searched(sky: Path, tmp_path: Path) -> None:
    signals = chirpgrid.search(sky, output=tmp_path / "out.csv", **QUICK)
    exported = pd.read_csv(tmp_path / "out.csv")
    assert list(signals.columns) == list(exported.columns)
    assert list(signals.frequency_hz) == list(exported.frequency_hz)
    assert start_hz(signals) == pytest.approx([-400, 300], abs=0.5)
    assert list(signals["flags"]) == [["zero-drift"], []]
    [searched] = signals.attrs["searches"]
    assert searched["max_drift_hz_per_s"] == 4 and searched["searched_share"] > 0.99
    assert any("from the file's name, 2000 Hz" in line for line in signals.attrs["messages"])
    assert len(pd.concat([signals, signals[signals.power > 0]])) == 4


def test_types_are_the_same_with_no_rows_and_with_every_field_filled() -> None:
    empty = chirpgrid.search(noise(4), **TUNED)
    start = datetime(2026, 3, 1, 14, tzinfo=timezone(timedelta(hours=2)))
    full = chirpgrid.search(
        voltages(), start=start, ra=5.5, dec=-22.5, observatory="gbt", source="-x y", **TUNED
    )
    assert empty.empty and dict(empty.dtypes) == dict(full.dtypes)
    assert list(empty.select_dtypes("object", exclude="string").columns) == ["flags"]
    first = full.iloc[0]
    assert (first.source, first.declination_degrees) == ("-x y", -22.5)
    assert (first.time_utc - start).total_seconds() == pytest.approx(first.time_s, abs=1e-3)
    assert full.barycentric_frequency_hz.notna().all() and full.label.isna().all()


def test_real_voltages_and_powers_are_arrays_too() -> None:
    real = chirpgrid.search(voltages().real, sample_rate=RATE_HZ, center_frequency=1e6, **QUICK)
    assert sorted(real.drift_hz_per_s) == pytest.approx([-2.5, 0], abs=0.2)
    assert real.frequency_hz[0] - real.frequency_hz[1] == pytest.approx(105, abs=6)

    powers = np.random.default_rng(2).chisquare(40, size=(16, 4096))
    powers[np.arange(16), 1000 + np.arange(16)] += 40
    [tone] = chirpgrid.search(
        powers[:, None], max_drift=1, first_channel_hz=1420e6, channel_step_hz=-3, spectrum_s=10
    ).itertuples()
    assert tone.drift_hz_per_s == pytest.approx(-0.3, abs=0.03)
    assert tone.frequency_hz + 0.3 * (tone.time_s - 5) == pytest.approx(1420e6 - 3000, abs=4)


def test_a_list_a_series_and_a_column_are_voltages_too() -> None:
    for given in (list(voltages()), pd.Series(voltages()), voltages()[:, None]):
        signals = chirpgrid.search(given, pictures=0, **TUNED)
        assert start_hz(signals) == pytest.approx([-400, 300], abs=0.5)


def test_any_rows_of_a_plain_search_can_be_drawn() -> None:
    signals = chirpgrid.search(voltages(), **TUNED)
    for rows in (signals.iloc[1], signals[signals.drift_hz_per_s < -1]):
        assert f"Spike {signals.id[1]} in" in chirpgrid.draw(rows).get_suptitle()
    with pytest.raises(chirpgrid.UsageError, match="no signal to draw"):
        chirpgrid.draw(signals[signals.power < 0])


def test_several_paths_stay_paths_and_flags_repeat(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    write_sky(tmp_path / "--json.cf32")
    voltages().conj().astype(np.complex64).tofile("status")
    masks = [(1420.00025e6, 1420.00035e6), "1419.99965M:1419.99975M"]
    signals = chirpgrid.search(
        ["--json.cf32", Path("status")], format="cf32", from_=1, mask=masks, **TUNED
    )
    assert set(signals.recording) == {"--json", "status"} and signals.first_s.min() >= 0.99
    assert ["masked" in flags for flags in signals["flags"]] == [False, False, True, True]


def test_progress_is_shown_and_warnings_are_passed_on(capsys: pytest.CaptureFixture[str]) -> None:
    with pytest.warns(chirpgrid.ChirpgridWarning, match="no centre frequency") as caught:
        signals = chirpgrid.search(voltages(), sample_rate=RATE_HZ, **QUICK)
    assert caught[0].filename == __file__ and signals.frequency_is_offset.all()
    assert "Searching: 100%" in capsys.readouterr().err
    assert not any("progress" in line for line in signals.attrs["messages"])

    assert chirpgrid.search(voltages(), dry_run=True, progress=False, **TUNED).columns.empty
    said = capsys.readouterr()
    assert "Would search" in said.out and said.err == ""


@pytest.mark.parametrize(
    ("given", "keywords", "cause"),
    [
        ([], {}, "no paths"),
        ("", {}, "path is empty"),
        ([None], {}, "not NoneType"),
        (np.ones((9, 9)), dict(first_channel_hz="x", channel_step_hz=1, spectrum_s=1), "not 'x'"),
        (np.zeros(0), {}, "empty"),
        (np.ones(9), {}, "needs sample_rate"),
        (np.ones((9, 2)), {"sample_rate": 1}, "I and Q in two columns"),
        (np.ones((2, 2, 2)), {}, r"shape \(2, 2, 2\)"),
        ("any", {"max_drfit": 1}, "--max-drfit"),
        ("any", {"max_drift": "fast"}, '--max-drift takes a number.*"fast"'),
        ("any", {"mask": (2e6, 1e6)}, "not a rising range"),
    ],
)
def test_a_wrong_argument_is_named(given: Any, keywords: dict[str, Any], cause: str) -> None:
    with pytest.raises(chirpgrid.UsageError, match=cause):
        chirpgrid.search(given, **keywords)


def test_a_file_that_fails_is_named_and_the_others_signals_are_kept(sky: Path) -> None:
    missing = sky.with_name("missing.wav")
    for paths in ([missing], [missing, sky]):
        with pytest.raises(chirpgrid.SearchError) as failure:
            chirpgrid.search(paths, **QUICK)
        assert str(failure.value) == f"{missing}: No such file or directory"
    assert failure.value.signals is not None and len(failure.value.signals) == 2
    with pytest.raises(chirpgrid.SearchError, match="^array: .* too short to search"):
        chirpgrid.search(noise(0.002), **TUNED)
    with pytest.raises(chirpgrid.Error, match="gpuclient is not in"):
        chirpgrid.search(sky, programs=sky.parent)


def test_ctrl_c_ends_the_program_and_leaves_no_file(tmp_path: Path) -> None:
    script = (
        "import chirpgrid, signal, sky; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "chirpgrid.search(sky.noise(600), 100, sample_rate=sky.RATE_HZ, threads=1)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parent,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
    ) as python:
        assert isinstance(python.stderr, io.BufferedReader)
        # The bar has a time left once the program has reported some progress.
        shown = b""
        while not re.search(rb"<\d", shown):
            assert (more := python.stderr.read1()), shown
            shown += more
        [child] = Path(f"/proc/{python.pid}/task/{python.pid}/children").read_text().split()
        python.send_signal(signal.SIGINT)  # As some notebooks do, to Python alone.
        assert b"KeyboardInterrupt" in python.stderr.read()
    assert not Path(f"/proc/{child}").exists() and list(tmp_path.iterdir()) == []
