"""Several recordings' signals, with labels, in the API and in a real browser."""

import cmath
import json
import math
import random
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from browser import DESKTOP_PX, PHONE_PX, set_screen
from filled_site import FilledSite, run_client
from pages_test import Tab
from selenium.webdriver.common.by import By
from site_server import Server

NOTE = '</small><img src=x onerror=alert(1)> "ET" & ' + "W" * 200
TONES_HZ = (-700, -410, -90, 230, 520, 810)
# The two scans at 1420 MHz can share a panel. The last has no centre frequency.
RECORDINGS = ("<b>a_137MHz", "b_1420MHz", "c_1420MHz", "d_8400MHz", "e")


def write_tones(path: Path, seed: int) -> None:
    rng = random.Random(seed)
    with path.open("wb") as file:
        for t in (i / 2048 for i in range(4096)):
            tones = sum(cmath.exp(2j * math.pi * (hz + hz / 400 * t) * t) for hz in TONES_HZ) / 2
            file.write(struct.pack("<ff", rng.gauss(tones.real, 1), rng.gauss(tones.imag, 1)))


@pytest.fixture(scope="module")
def survey(programs: Path, tmp_path_factory: Any) -> Iterator[Server]:
    folder = tmp_path_factory.mktemp("survey")
    paths = [folder / f"{name}_2048sps.cf32" for name in RECORDINGS]
    for seed, path in enumerate(paths):
        write_tones(path, seed)
    with Server(programs, folder, "--client-url", "https://dish.test/get?a&b") as server:
        quick = ("--searches", "spikes", "--longest-sum", "0", "--false-alarms", "0.001")
        pointed = ("--start", "2026-03-01T12:00:00Z", "--ra", "5.5", "--dec", "22")
        server.command("add", *paths, *quick, *pointed, "--observatory", "gbt")
        server.command("project", "public", "seti-like")
        run_client(server, programs / "gpuclient", folder / "client", "--device", "cpu")
        rows = json.loads(server.command("export", "--json", "--recording", "2"))
        server.command("label", str(rows[0]["id"]), "candidate", "--note", NOTE)
        server.command("label", str(rows[1]["id"]), "interference")
        yield server


def test_the_api_has_every_field_of_the_export(survey: Server, site: FilledSite) -> None:
    for server in (survey, site.server):
        exported = json.loads(server.command("export", "--json", "--project", "seti-like"))
        assert len(exported) >= 5
        for row in exported:
            served = server.api(f"signals/{row['id']}")["signal"]
            assert list(served.items())[: len(row)] == list(row.items())
    [candidate] = survey.api("signals?label=candidate")["signals"]
    assert candidate["note"] == NOTE and candidate["barycentric_frequency_hz"] > 1e9
    assert "label must be one of candidate" in survey.get("/api/v1/signals?label=x").text


def test_far_apart_recordings_do_not_collapse_into_dots(chromium: Any, survey: Server) -> None:
    tab = Tab(chromium, survey)
    set_screen(chromium, DESKTOP_PX, "light")
    tab.open("/signals")
    assert [caption[0] for caption in tab.texts(".drift-panels figcaption")] == list("<bde")
    assert tab.texts(".drift-panels .x-title") == [
        *3 * ["Frequency (MHz)"],
        "Offset from an unknown centre (kHz)",
    ]
    columns = """return [...document.querySelectorAll('.scatter')].map(chart => new Set(
        [...chart.querySelectorAll('circle')].map(dot => parseInt(dot.getAttribute('cx')))).size)"""
    assert min(tab.script(columns)) >= len(TONES_HZ)


def test_labels_filter_the_list_and_notes_stay_text(chromium: Any, survey: Server) -> None:
    def fits_and_is_text() -> bool:
        too_wide = """return [...document.querySelectorAll('html, .table')]
            .some(e => e.scrollWidth > e.clientWidth)"""
        return not tab.script(too_wide) and tab.texts("main b, [onerror]") == []

    tab = Tab(chromium, survey)
    set_screen(chromium, PHONE_PX, "dark")
    tab.open("/signals")
    assert sorted(tab.texts(".verdict .badge")) == ["candidate", "interference"]
    assert fits_and_is_text()
    chromium.find_element(By.NAME, "label").send_keys("candidate")
    tab.leave_by(chromium.find_element(By.TAG_NAME, "button"))
    assert tab.texts(".verdict bdi") == [NOTE] and len(tab.texts("circle")) == 1
    assert "Barycentric" in tab.follow(tab.texts("#list td a")[0])
    assert tab.texts(".remark") == [NOTE] and fits_and_is_text()


def test_the_home_page_links_to_the_operators_downloads(chromium: Any, survey: Server) -> None:
    Tab(chromium, survey).open("/")
    link = chromium.find_element(By.CSS_SELECTOR, "#client a")
    assert link.get_attribute("href") == "https://dish.test/get?a&b"
    refused = survey.attempt("--client-url", "javascript:alert(1)", "status")
    assert refused.returncode == 2 and "https://" in refused.stderr
