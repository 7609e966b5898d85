"""The pages, in a real browser."""

from collections.abc import Iterator
from typing import Any

import filled_site as filled
import pytest
from browser import DESKTOP_PX, PHONE_PX, set_screen
from filled_site import FilledSite
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from site_server import Server, eventually


class Tab:
    def __init__(self, chromium: Any, server: Server) -> None:
        self.chromium = chromium
        self.server = server

    def open(self, path: str) -> str:
        self.chromium.get(self.server.url + path)
        return self.text()

    def text(self) -> str:
        return str(self.script("return document.querySelector('main').innerText"))

    def script(self, source: str, *arguments: Any) -> Any:
        return self.chromium.execute_script(source, *arguments)

    def texts(self, selector: str) -> list[str]:
        source = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return list(self.script(source, selector))

    def press(self, keys: str) -> None:
        ActionChains(self.chromium).send_keys(keys).perform()

    def tab_to(self, text: str) -> None:
        """Presses Tab until the link or button of that text, or the field of that name."""
        for _ in range(60):
            self.press(Keys.TAB)
            if (
                self.script("const e = document.activeElement; return e.name || e.innerText")
                == text
            ):
                outline = "return getComputedStyle(document.activeElement).outlineStyle"
                assert self.script(outline) != "none"
                return
        pytest.fail(f"the keyboard does not reach {text}")

    def leave_by(self, element: Any, keys: str = Keys.ENTER) -> str:
        self.script("window.isOldPage = true")
        element.send_keys(keys)
        eventually(
            lambda: self.script("return !window.isOldPage && document.readyState == 'complete'")
        )
        return self.text()

    def follow(self, link_text: str) -> str:
        return self.leave_by(self.chromium.find_element(By.PARTIAL_LINK_TEXT, link_text))

    def enter(self, keys: str = "") -> str:
        return self.leave_by(self.chromium.switch_to.active_element, keys + Keys.ENTER)


@pytest.fixture
def tab(chromium: Any, site: FilledSite) -> Iterator[Tab]:
    """Broken policies, scripts and pictures all show in the browser's log."""
    set_screen(chromium, DESKTOP_PX, "light")
    chromium.get_log("browser")
    yield Tab(chromium, site.server)
    assert chromium.get_log("browser") == []


def all_pages(site: FilledSite) -> list[str]:
    signal = site.server.api("signals?limit=1")["signals"][0]["id"]
    boards = [f"/leaderboard?board={board}" for board in ("user", "team", "host", "device")]
    users = [f"/users/{site.user_id}", f"/users/{site.other_user_id}"]
    others = [f"/teams/{site.team_id}", f"/hosts/{site.host_id}", f"/signals/{signal}"]
    return ["/", "/signals", "/status", *boards, *users, *others]


def test_every_page_fits_a_phone_and_keeps_names_as_text(tab: Tab, site: FilledSite) -> None:
    set_screen(tab.chromium, PHONE_PX, "dark")
    too_wide = """return [...document.querySelectorAll('html, .table')]
        .filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText)"""
    for path in all_pages(site):
        tab.open(path)
        assert len(tab.texts("h1")) == 1, path
        assert tab.texts("body script, body b, body u, [onerror]") == [], path
        assert tab.script(too_wide) == [], path
        source = tab.chromium.page_source
        assert filled.UNPAID not in source and "private-host-name" not in source, path


def test_a_volunteer_finds_their_team_host_and_rejection(tab: Tab, site: FilledSite) -> None:
    home = tab.open("/")
    assert filled.DESCRIPTION in home and "1 of 1 unit (100%)" in home and filled.MODEL in home
    assert len(tab.texts(".bar")) == 48

    user = tab.follow(filled.USER)
    assert tab.texts("h1") == [filled.USER] and tab.chromium.title.startswith(filled.USER)
    assert "Rejected" in user and site.rejection in user and filled.FAULTY_MODEL in user
    assert len(tab.texts(".bar")) == 30

    tab.follow(filled.TEAM)
    assert tab.texts("h1") == [filled.TEAM]
    tab.follow(filled.MODEL)
    assert tab.chromium.current_url.endswith(f"/hosts/{site.host_id}")
    assert tab.texts("[aria-label=Devices] td")[:4] == [
        filled.MODEL,
        "CUDA ",
        "580.65.06",
        "141 GiB",
    ]

    tab.follow("On the board")
    assert filled.USER in tab.texts("#chosen")[0]


def test_the_keyboard_alone_copies_the_command_and_searches(tab: Tab, site: FilledSite) -> None:
    tab.open("/")
    tab.tab_to("Skip to the content")
    tab.press(Keys.ENTER)
    tab.tab_to("Copy")
    tab.press(Keys.ENTER)
    eventually(lambda: tab.texts("button") == ["Copied"])

    tab.open("/status")
    tab.tab_to("Leaderboards")
    assert filled.USER in tab.enter()
    tab.tab_to("search")
    ActionChains(tab.chromium).key_down(Keys.CONTROL).send_keys("v").key_up(Keys.CONTROL).perform()
    pasted = tab.script("return document.activeElement.value")
    assert pasted == f"gpuclient --server '{site.server.address}'"
    assert "No name matches" in tab.enter()

    tab.open("/leaderboard")
    tab.tab_to("search")
    found = tab.enter("<SCRIPT")
    assert filled.USER in found and filled.OTHER_USER not in found


def test_a_board_turns_its_pages(tab: Tab) -> None:
    assert "1 to 1 of 2" in tab.open("/leaderboard?limit=1&order=week")
    first = tab.texts("td.name")
    assert "2 to 2 of 2" in tab.follow("Next")
    assert tab.texts("td.name") != first
    tab.follow("Previous")
    assert tab.texts("td.name") == first


def test_signals_sort_and_filter(tab: Tab, site: FilledSite) -> None:
    def frequencies() -> list[float]:
        return [float(text.replace(",", "")) for text in tab.texts("#list td a")]

    tab.open("/signals")
    assert len(tab.texts("circle")) == site.server.api("signals")["total_rows"] >= 5
    tab.follow("Frequency (Hz)")
    assert frequencies() == sorted(frequencies())
    tab.follow("Frequency (Hz)")
    assert frequencies() == sorted(frequencies(), reverse=True)

    tab.chromium.find_element(By.NAME, "type").send_keys("pulse")
    tab.leave_by(tab.chromium.find_element(By.TAG_NAME, "button"))
    assert set(tab.texts(".key")) == {"pulse"}
    assert "No signal matches" in tab.open("/signals?min_power=1e9")
    assert "These signals are private" in tab.open("/signals?project=secret")


@pytest.mark.parametrize(("kind", "fitted_curves"), [("gaussian", 1), ("pulse", 0)])
def test_a_signal_has_its_pictures_and_finder(tab: Tab, kind: str, fitted_curves: int) -> None:
    tab.open(f"/signals?type={kind}")
    page = tab.follow(tab.texts("#list td a")[0])
    assert filled.USER in page and filled.MODEL in page
    assert len(tab.texts("polyline.faint, polyline.measured")) == 3
    assert len(tab.texts("polyline.fitted")) == fitted_curves
    decode = """const picture = new Image();
        picture.src = document.querySelector('.waterfall image').href.baseVal;
        return picture.decode().then(() => picture.naturalWidth)"""
    assert tab.script(decode) >= 16

    guide = "return getComputedStyle(document.querySelector('.guide')).display"
    assert tab.script(guide) != "none"
    tab.chromium.find_element(By.CLASS_NAME, "guides").send_keys(Keys.SPACE)
    assert tab.script(guide) == "none"


def test_the_operators_link_shows_private_signals(tab: Tab, site: FilledSite) -> None:
    try:
        tab.chromium.get(site.server.private_link)
        assert tab.chromium.current_url == f"{site.server.url}/signals"
        assert tab.script("return document.cookie") == ""
        assert "shown only to you" in tab.follow("Home")
        tab.open("/signals?project=secret")
        assert filled.OTHER_USER in tab.follow(tab.texts("#list td a")[0])
    finally:
        tab.chromium.delete_all_cookies()
    assert "These signals are private" in tab.open("/signals?project=secret")


def test_status_blames_the_faulty_driver(tab: Tab) -> None:
    tab.open("/status")
    rows = tab.texts("[aria-label^=Errors] tbody tr")
    assert f"{filled.FAULTY_MODEL}{filled.FAULTY_DRIVER}0100100% " in rows
    assert f"{filled.MODEL}580.65.0610000% " in rows
    assert "Unlisted hosts0010100% " in rows


def test_colours_follow_the_system(tab: Tab) -> None:
    def brightness(scheme: str) -> int:
        set_screen(tab.chromium, DESKTOP_PX, scheme)
        colour = tab.script("return getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    tab.open("/status")
    assert brightness("dark") < 50 and brightness("light") > 200


def test_the_policy_stops_a_script_that_slipped_in(tab: Tab) -> None:
    tab.open("/status")
    tab.script(
        "document.body.insertAdjacentHTML('beforeend', '<a id=x onclick=window.ran=1>x</a>')"
    )
    tab.chromium.find_element(By.ID, "x").click()
    assert "Content Security Policy" in str(eventually(lambda: tab.chromium.get_log("browser")))
    assert tab.script("return window.ran") is None


def test_a_new_server_says_what_to_do(tab: Tab, empty: Server) -> None:
    tab.server = empty
    assert f"gpuclient --server '{empty.address}'" in tab.open("/")
    assert "Nobody has credit yet" in tab.follow("Leaderboards")
    assert "gpuclient --team" in tab.follow("Teams")
    assert "These signals are private" in tab.follow("Signals")
    assert "No results yet" in tab.follow("Status")
