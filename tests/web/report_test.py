"""`gpuclient search --report`, in a real browser."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import made_up_sky as sky
import pytest
from browser import DESKTOP_PX, PHONE_PX, set_screen
from selenium.webdriver.common.by import By
from site_server import PATIENCE_S, plain_environment

# The mean brightness of each column of the waterfall that is on show.
COLUMN_BRIGHTNESS = """
    const shown = [...document.querySelectorAll('.overview image')]
        .filter(e => getComputedStyle(e).display != 'none')[arguments[0]];
    const picture = new Image();
    picture.src = shown.href.baseVal;
    return picture.decode().then(() => {
        const {naturalWidth: width, naturalHeight: height} = picture;
        const canvas = new OffscreenCanvas(width, height).getContext('2d');
        canvas.drawImage(picture, 0, 0);
        const parts = canvas.getImageData(0, 0, width, height).data;
        const sums = Array(width).fill(0);
        for (let i = 0; i < width * height; ++i) sums[i % width] += parts[4 * i + 1] / height;
        return sums;
    })"""


def search(programs: Path, folder: Path, *words: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [programs / "gpuclient", "search", "--device", "cpu", *words],
        capture_output=True,
        text=True,
        env=plain_environment(folder),
        timeout=PATIENCE_S,
    )


class Reports:
    def __init__(self, chromium: Any, programs: Path, folder: Path) -> None:
        self.chromium = chromium
        self.programs = programs
        self.file = folder / "report.html"

    def open(self, *words: str | Path) -> Any:
        """Gives the search's rows."""
        run = search(self.programs, self.file.parent, *words, "--json", "--report", self.file)
        assert run.returncode == 0, run.stderr
        self.chromium.get(self.file.as_uri())
        assert_whole_and_harmless(self.chromium)
        return json.loads(run.stdout)

    def text(self) -> str:
        return str(self.chromium.find_element(By.TAG_NAME, "main").text)

    def count(self, selector: str) -> int:
        return len(self.chromium.find_elements(By.CSS_SELECTOR, selector))

    def brightest_share(self, panel: int = 0) -> float:
        """Of the width. No other place may come near it."""
        columns = self.chromium.execute_script(COLUMN_BRIGHTNESS, panel)
        best = columns.index(max(columns))
        others = [level for i, level in enumerate(columns) if abs(i - best) > 0.01 * len(columns)]
        assert columns[best] > max(others) + 50
        return float((best + 0.5) / len(columns))


def assert_whole_and_harmless(chromium: Any) -> None:
    """Of a report: it needs no other file, names stay text, and it fits a phone."""
    targets = """return [...document.querySelectorAll('[href], [src]')]
        .map(e => e.getAttribute('href') || e.getAttribute('src'))
        .filter(url => !url.startsWith('data:') && !document.getElementById(url.slice(1)))"""
    assert chromium.execute_script(targets) == []
    assert chromium.find_elements(By.CSS_SELECTOR, "script, b, u, img, [onerror]") == []
    assert len(chromium.find_elements(By.TAG_NAME, "h1")) == 1
    set_screen(chromium, PHONE_PX, "dark")
    too_wide = """document.querySelectorAll('details').forEach(e => e.open = true);
        return [...document.querySelectorAll('html, .table')]
        .filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText)"""
    assert chromium.execute_script(too_wide) == []
    set_screen(chromium, DESKTOP_PX, "light")


@pytest.fixture
def reports(chromium: Any, programs: Path, tmp_path: Path) -> Iterator[Reports]:
    chromium.get_log("browser")
    yield Reports(chromium, programs, tmp_path)
    assert chromium.get_log("browser") == []


def test_one_channel_in_a_million_shows_at_both_widths(reports: Reports, tmp_path: Path) -> None:
    channels = 1 << 20
    wide = sky.write_filterbank(tmp_path / "<b>wide.fil", channels, [(0.3 * channels, 0, 8)])
    rows = reports.open(wide, "--max-drift", "0.01")
    assert reports.brightest_share() == pytest.approx(0.3, abs=0.001)
    set_screen(reports.chromium, PHONE_PX, "light")
    assert reports.brightest_share() == pytest.approx(0.3, abs=0.004)

    ring = reports.chromium.find_element(
        By.CSS_SELECTOR, f"a[href='#signal-{rows[0]['id']}'] circle"
    )
    assert ring.get_attribute("cx") == "30.00%"
    assert reports.count(".waterfall image") == len(rows) == 1
    for words in ("<b>wide", sky.SOURCE, "--max-drift 0.01", "weakest tone", "strongest of about"):
        assert words in reports.text()
    assert reports.file.stat().st_size < 1 << 20


def test_far_tunings_and_a_range_each_get_a_panel(reports: Reports, tmp_path: Path) -> None:
    retuned = sky.write_retuned(tmp_path, [100e6, 1420e6], 1024)
    rows = reports.open(retuned, "--max-drift", "1", "--min-frequency", "1420.0005M")
    assert [round(row["frequency_hz"]) for row in rows] == [1420_001_024]
    assert reports.count(".overview") == 3 and reports.count("rect.asked") == 1
    assert reports.brightest_share(0) == pytest.approx(0.75, abs=0.003)
    assert reports.brightest_share(1) == pytest.approx(0.75, abs=0.003)
    assert reports.brightest_share(2) == pytest.approx((1024 - 500) / (2048 - 500), abs=0.005)
    assert reports.count(".overview .found") == 2 and reports.count(".waterfall image") == 1
    lost = reports.chromium.find_element(By.CSS_SELECTOR, ".overview rect.blinded")
    assert float(lost.get_attribute("y")[:-1]) == pytest.approx(50, abs=3)
    assert reports.count(".legend .blank") == 2


def test_noise_has_its_picture_and_no_signals(reports: Reports, tmp_path: Path) -> None:
    assert reports.open(sky.write_filterbank(tmp_path / "quiet.fil", 512, [])) == []
    assert "No signals" in reports.text() and reports.count(".overview") == 1


def test_many_recordings_are_listed_and_the_best_are_drawn(
    reports: Reports, tmp_path: Path
) -> None:
    folder = tmp_path / "many"
    folder.mkdir()
    for i in range(40):
        lines = [(100, 0, 10)] if i == 37 else []
        sky.write_filterbank(folder / f"scan{i:02}.fil", 256, lines, f"star {i}", 1e5 * i)
    reports.open(folder, "--max-drift", "0.1")
    assert reports.count("[aria-label=Recordings] tbody tr") == 40
    assert reports.count(".overview") == 24 and reports.count("#recording-38") == 1
    assert "leaves out the pictures and signals of 16 recordings" in reports.text()


def test_an_event_has_its_stacked_waterfall(reports: Reports, tmp_path: Path) -> None:
    on, off = sky.write_cadence(tmp_path)
    flags = [word for scan in off for word in ("--off-target-file", str(scan))]
    reports.open(*on, *flags, "--cadence", sky.CADENCE, "--max-drift", "0.2")
    assert reports.count("[aria-label=Events] tbody tr") == 1 and reports.count(".scan image") == 4
    assert re.findall(r"^(ON|OFF) ", reports.text(), re.MULTILINE) == ["ON", "OFF", "ON", "OFF"]
    assert sky.CADENCE in reports.text() and sky.SCAN_NAME in reports.text()


def test_a_bad_path_is_refused_before_the_search(programs: Path, tmp_path: Path) -> None:
    quiet = sky.write_filterbank(tmp_path / "quiet.fil", 512, [])
    (tmp_path / "folder.html").mkdir()
    for path, cause in (
        (tmp_path / "no/such.html", "No such file or directory"),
        (tmp_path / "folder.html", "Is a directory"),
        (quiet, "must end in .html"),
    ):
        run = search(programs, tmp_path, quiet, "--report", path)
        assert run.returncode != 0 and cause in run.stderr
        assert run.stdout == "" and "weakest tone" not in run.stderr


def test_a_unit_file_is_named_and_has_its_signals(
    reports: Reports, programs: Path, tmp_path: Path
) -> None:
    subprocess.run([programs / "chirpgrid-planted", "write", tmp_path], check=True)
    rows = reports.open((tmp_path / "tracking.unit").rename(tmp_path / "<b>one.unit"))
    assert "<b>one.unit" in reports.text() and reports.count(".waterfall image") > 0
    assert reports.count("[aria-label=Signals] tbody tr") == len(rows)
