"""chirpgrid.Server, against a real gpuserver."""

import json
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sky import QUICK, RATE_HZ, noise

import chirpgrid
from chirpgrid import LocalServer, Server


def test_a_server_gives_what_a_local_search_does(server: LocalServer, sky: Path) -> None:
    local = chirpgrid.search(sky, start=pd.Timestamp("2026-03-01T12:00Z"), **QUICK)
    served = server.signals()
    assert list(served.dtypes.items()) == list(local.dtypes.items())
    for name in ("frequency_hz", "time_utc", "low_hz", "flags", "recording_id"):
        assert list(served[name]) == list(local[name])
    assert list(server.signals(min_power=1e9).dtypes.items()) == list(local.dtypes.items())
    assert list(server.signals(unflagged=True).id) == [served.id[1]]
    assert list(server.signals(limit=1, sort="frequency").id) == [served.id[1]]


@pytest.mark.parametrize("most_by_offset", [10_000, 2])
def test_every_page_is_read(
    server: LocalServer, monkeypatch: pytest.MonkeyPatch, most_by_offset: int
) -> None:
    monkeypatch.setattr("chirpgrid.server._PAGE_ROWS", 1)
    monkeypatch.setattr("chirpgrid.server._MOST_SIGNALS_BY_OFFSET", most_by_offset)
    exported = json.loads(server.command("export", json=True))
    assert list(server.signals().id) == [row["id"] for row in exported] and len(exported) == 2


def test_a_label_shows_at_once_and_its_note_stays_text(server: LocalServer) -> None:
    note = "--event =1+1 'é'"
    tone = server.signals(unflagged=True).id
    assert server.signals(label="candidate").empty
    server.label(tone, "candidate", note)
    [row] = server.signals(label="candidate").itertuples()
    assert (row.id, row.label, row.note) == (tone[0], "candidate", note)
    with pytest.raises(chirpgrid.Error, match="999"):
        server.label(999, "candidate")


def test_private_signals_need_the_token(server: LocalServer) -> None:
    token = server.command("site-token")
    assert len(Server(server.url, token).signals()) == len(Server(server.link).signals()) == 2
    assert token.strip() not in repr(server)
    assert Server(server.url).signals().empty
    with pytest.raises(chirpgrid.ServerError, match="no public signal 1") as failure:
        Server(server.url).plots(1)
    assert failure.value.status == 404
    with pytest.raises(chirpgrid.ServerError, match="token"):
        Server(server.url, "wrong").signals()


def test_events_are_the_same_from_a_search_and_from_a_server(tmp_path: Path) -> None:
    on, off = [], []
    for scan in range(3):
        t = 10 * scan + np.arange(4 * RATE_HZ) / RATE_HZ
        source = np.exp(2j * np.pi * (300 - t) * t) * (scan != 1)
        samples = np.roll(noise(4), 999 * scan) + source + np.exp(2j * np.pi * -400 * t)
        path = tmp_path / f"scan_20260301T1200{10 * scan:02}Z_1420MHz_2ksps.cf32"
        samples.astype(np.complex64).tofile(path)
        (off if scan == 1 else on).append(path)
    local = chirpgrid.search(on, off_target_file=off, cadence="c", events=True, pictures=1, **QUICK)
    assert list(local.sightings) == [["on:listed", "off:absent", "on:listed"]]
    assert list(local.drift_hz_per_s) == pytest.approx([-2], abs=0.1)
    assert chirpgrid.draw(local, local.id[0]).axes[0].images

    with LocalServer(tmp_path / "server") as server:
        assert list(server.events().dtypes.items()) == list(local.dtypes.items())
        server.command("add", str(off[0]), off_target=True, cadence="c", **QUICK)
        server.search(*on, cadence="c", **QUICK)
        server.label(server.events().id, "candidate", event=True)
        [exported] = json.loads(server.command("export", events=True, json=True))
        [served] = server.events(cadence="c").to_dict("records")
    assert list(served) == list(exported) == list(local.columns) and served["label"] == "candidate"
    for name in ("id", "frequency_hz", "power", "seen_scans", "signal_ids", "sightings", "caveat"):
        assert served[name] == exported[name]
    assert exported["scans"][1].items() <= served["scans"][1].items()


def test_leaderboards(server: LocalServer) -> None:
    users, teams = server.leaderboard(), server.leaderboard("team", order="week")
    assert list(users["rank"]) == [1] and users.credit[0] > 0
    assert teams.empty and dict(teams.dtypes) == dict(users.dtypes)


def test_failures_name_their_cause(server: LocalServer, tmp_path: Path) -> None:
    with pytest.raises(chirpgrid.ServerError, match='no parameter "colour"'):
        server.signals(colour="red")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(chirpgrid.ServerError, match="no answer from.*Connection refused"):
            Server(f"127.0.0.1:{closed.getsockname()[1]}").signals()
    (tmp_path / "file").touch()
    with pytest.raises(chirpgrid.Error, match="Not a directory"):
        LocalServer(tmp_path / "file/data")


def test_a_signal_is_drawn_where_it_lies(server: LocalServer) -> None:
    [tone] = server.signals(unflagged=True).itertuples()
    figure = chirpgrid.draw(server, tone.id)
    figure.canvas.draw()
    waterfall, spectra, profile = figure.axes
    [image] = waterfall.images
    left, right, bottom, top = image.get_extent()
    line = image.get_array()[int((tone.time_s - top) / (bottom - top) * 384), :, 1]
    assert left + (right - left) * line.argmax() / len(line) == pytest.approx(0, abs=3)
    assert len(spectra.lines) == 2 and len(profile.lines) == 1
