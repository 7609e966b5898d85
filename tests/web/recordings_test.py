"""The site's pages for recordings and events, and the same as a file."""

import random
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import made_up_sky as sky
import pytest
from browser import DESKTOP_PX, PHONE_PX, set_screen
from filled_site import run_client
from observed_site import ObservedSite
from pages_test import Tab
from report_test import COLUMN_BRIGHTNESS, assert_whole_and_harmless
from site_server import Server, eventually


@pytest.fixture
def tab(chromium: Any, observed: ObservedSite) -> Iterator[Tab]:
    set_screen(chromium, DESKTOP_PX, "light")
    chromium.get_log("browser")
    yield Tab(chromium, observed.server)
    assert chromium.get_log("browser") == []


def test_the_pages_fit_a_phone_and_keep_names_as_text(tab: Tab, observed: ObservedSite) -> None:
    set_screen(tab.chromium, PHONE_PX, "dark")
    too_wide = """return [...document.querySelectorAll('html, .table')]
        .filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText)"""
    event = f"/events/{observed.source_id}"
    for path in ("/recordings", "/recordings/1", "/recordings/3", "/events", event):
        tab.open(path)
        assert len(tab.texts("h1")) == 1, path
        assert tab.texts("body script, body b, body u, [onerror]") == [], path
        assert tab.script(too_wide) == [], path


def test_a_visitor_goes_from_the_list_to_a_recording_and_its_signal(tab: Tab) -> None:
    tab.open("/status")
    assert sky.SOURCE in tab.follow("Recordings")
    page = tab.follow(f"{sky.SCAN_NAME}0")
    assert sky.NOTE in page and sky.CADENCE in page and "--max-drift 0.2" in page
    assert len(tab.texts(".overview .found")) == len(tab.texts(".waterfall image")) == 2
    columns = tab.script(COLUMN_BRIGHTNESS, 0)
    assert columns.index(max(columns)) == int(1000 * 1500 / 2048)

    tab.follow(tab.texts("[aria-label=Signals] td a")[0])
    assert "/signals/" in tab.chromium.current_url
    tab.follow(f"{sky.SCAN_NAME}0")
    assert tab.chromium.current_url.endswith("/recordings/1")


def test_a_visitor_goes_from_a_scan_to_its_event(tab: Tab, observed: ObservedSite) -> None:
    tab.open("/recordings/3")
    assert sky.NOTE in tab.follow(sky.CADENCE)
    (frequency, _) = tab.texts("[aria-label=Events] td a")
    page = tab.follow(frequency)
    assert tab.chromium.current_url.endswith(f"/events/{observed.source_id}")
    assert tab.texts(".scan-name strong") == ["ON", "OFF", "ON", "OFF"]
    assert tab.texts(".scan-name .badge") == ["found", "absent", "found", "absent"]
    assert len(tab.texts(".scan image")) == 4 and sky.NOTE in page and sky.SOURCE in page
    assert "No events" in tab.open("/events?cadence=other")


def test_only_a_public_source_is_an_event(observed: ObservedSite) -> None:
    server = observed.server
    (event,) = server.api("events")["events"]
    assert event["id"] == observed.source_id and event["signal"]["note"] == sky.NOTE
    later = event["scans"][2]["signal_ids"][0]
    assert server.api(f"events/{later}")["event"] == event
    interference = server.api("signals?limit=1")["signals"][0]["id"]
    assert server.get(f"/events/{interference}").status == 404

    server.command("project", "private", "seti-like")
    try:
        assert server.api("events")["events"] == [] and "night" not in server.get("/events").text
        own = f"events/{observed.source_id}"
        for path in (f"/{own}", f"/api/v1/{own}", f"/api/v1/{own}/waterfall.png"):
            assert server.get(path).status == 404
    finally:
        server.command("project", "public", "seti-like")


def test_a_recordings_page_is_written_as_a_file(
    tab: Tab, observed: ObservedSite, tmp_path: Path
) -> None:
    file = tmp_path / "scan.html"
    observed.server.command("recording", "report", "1", "-o", file)
    tab.chromium.get(file.as_uri())
    assert_whole_and_harmless(tab.chromium)
    assert sky.NOTE in tab.text() and len(tab.texts(".waterfall image")) == 2
    assert len(tab.texts(".scan image")) == 4
    for words, cause in ((("9", "-o", file), "9"), (("1", "-o", tmp_path / "x.fil"), ".html")):
        run = observed.server.attempt("recording", "report", *words)
        assert run.returncode != 0 and cause in run.stderr


def test_the_overview_of_long_voltages_has_a_brief_burst(programs: Path, tmp_path: Path) -> None:
    # The burst lies near the start of one of 256 rows, at a quarter of the rate above the centre.
    row_bytes = 2 << 16
    to_faint_noise = bytes(120 + i % 16 for i in range(256))
    samples = bytearray(random.Random(1).randbytes(256 * row_bytes).translate(to_faint_noise))
    burst = bytes([255, 128, 128, 255, 0, 128, 128, 0] * 1000)
    start = 100 * row_bytes + 8000
    samples[start : start + len(burst)] = burst
    file = tmp_path / "burst_1420MHz_1Msps.cu8"
    file.write_bytes(samples)
    with Server(programs, tmp_path) as server:
        server.command("add", file, "--max-drift", "0", "--max-frequency", "1419.6M")
        server.command("project", "public", "seti-like")
        whole = server.api("recordings/1")["panels"][0]
    peaks_db = whole["spectra"][0]["peak_db"]
    assert whole["read_share"] == 1 and max(peaks_db) > 10
    assert peaks_db.index(max(peaks_db)) / len(peaks_db) == pytest.approx(0.75, abs=0.003)


def test_an_overview_is_private_and_lasts_as_long_as_its_recording(
    programs: Path, tmp_path: Path
) -> None:
    file = sky.write_filterbank(tmp_path / "secret.fil", 512, [(100, 0.02, 10)])
    picture = "/api/v1/recordings/1/waterfall.png"
    with Server(programs, tmp_path) as server:

        def overviews(change: str = "SELECT 1") -> int:
            with closing(sqlite3.connect(tmp_path / "data/chirpgrid.db")) as db, db:
                db.execute(change)
                return int(db.execute("SELECT count(*) FROM recording_overviews").fetchone()[0])

        server.command("add", file, "--max-drift", "0.1")
        token = server.private_link.partition("?")[2]
        for path in ("/recordings/1", "/api/v1/recordings/1", picture):
            assert server.get(path).status == 404 and server.get(f"{path}?{token}").status == 200
        assert "secret" not in server.get("/recordings").text
        assert server.api("recordings") == {"recordings": [], "total_rows": 0}

        server.command("project", "public", "seti-like")
        assert "No signals yet" in server.get("/recordings/1").text
        png = server.get(picture).body
        assert server.get(f"{picture}?panel=1").status == 404

        # As a release left it.
        assert overviews("DELETE FROM recording_overviews") == 0
        assert "No picture of it is stored" in server.get("/recordings/1").text
        server.command("add", file, "--max-drift", "0.1")

        run_client(server, programs / "gpuclient", tmp_path / "client", "--device", "cpu")
        eventually(lambda: server.api("signals")["signals"])
        eventually(lambda: server.attempt("recording", "free", "1", "--force").returncode == 0)
        file.unlink()
        assert server.get(f"{picture}?panel=0").body == png
        assert re.search("for-desktop.*has freed", server.get("/recordings/1").text, re.DOTALL)

        server.command("recording", "remove", "1", "--yes")
        assert overviews() == 0 and server.get("/recordings/1").status == 404
