import json

import pytest

import interplay as ip
from tests.support import ROOT

ENTER = "\ue007"


def visit(browser, path, width=1100):
    """Open a page, with the logs empty."""
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get("about:blank")
    for log in "browser", "performance":
        browser.get_log(log)
    browser.get(path.as_uri())


def names(browser):
    return browser.execute_script(
        "return [...document.querySelectorAll('#board tr:not([hidden]) th[scope=row]')]"
        ".map(cell => cell.textContent)"
    )


def button(browser, text):
    return browser.find_element("xpath", f"//table[@id='board']//button[.='{text}']")


def test_sorting_by_mouse_and_keyboard_and_finding(browser, awkward_page, awkward_board):
    visit(browser, awkward_page)
    best_first = list(awkward_board.names)
    assert names(browser) == best_first
    for order, direction in (best_first, "descending"), (best_first[::-1], "ascending"):
        button(browser, "rating").click()
        assert names(browser) == order
        (marked,) = browser.find_elements("css selector", "[aria-sort]")
        assert marked.get_attribute("aria-sort") == direction
    button(browser, "matches").send_keys(ENTER)
    assert names(browser)[-2:] == [best_first[0], best_first[5]]
    button(browser, "agent").send_keys(" ")
    browser.find_element("id", "find").send_keys("AGENT")
    assert names(browser) == [f"agent {number}" for number in range(7, 13)]
    assert browser.get_log("browser") == []


def test_groups_are_sorted_apart(browser, tmp_path):
    matches = ip.Matches.from_results(["a", "b", "y"], ["b", "c", "z"], [1, 1, 1])
    ip.write_report(matches, tmp_path / "groups.html")
    visit(browser, tmp_path / "groups.html")
    button(browser, "#").click()
    assert names(browser) == list("cbazy")


def test_a_number_stays_on_one_line_on_a_phone(browser, tmp_path):
    ip.write_report(ip.read_game(ROOT / "examples" / "diamond.json"), tmp_path / "game.html")
    visit(browser, tmp_path / "game.html", 360)
    lines = browser.execute_script(
        "return [...document.querySelectorAll('td')].filter(c => /^[-.0-9]+e-/.test(c.textContent))"
        ".map(c => { const r = new Range(); r.selectNodeContents(c); "
        "return r.getClientRects().length })"
    )
    assert set(lines) == {1}


@pytest.mark.parametrize("width", [1100, 360])
def test_the_page_is_quiet_offline_and_fits(browser, awkward_page, width):
    visit(browser, awkward_page, width)
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {e["params"]["request"]["url"] for e in events if e["method"].endswith("WillBeSent")}
    assert {url for url in asked if not url.startswith("data:")} == {awkward_page.as_uri()}
    assert browser.get_log("browser") == []
    assert browser.title == "</title><b>League"
    assert browser.execute_script("return document.scripts.length") == 1
    drawn = browser.execute_script("return [...document.images].map(i => i.naturalWidth > 0)")
    assert drawn == [True] * 3
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
