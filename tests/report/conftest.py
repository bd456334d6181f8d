import os
import shutil

import numpy as np
import pytest

import interplay as ip

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage"
)


@pytest.fixture(scope="session")
def awkward_board():
    """Twelve agents, best first, with names that some program would take for code."""
    names = ["<script>alert(1)</script>", r"$\frac$", "=1+1", '"><img src=x>', "{{ 7*7 }}", "囲碁"]
    names += [f"agent {number}" for number in range(7, 13)]
    lead = -0.3 * np.subtract.outer(np.arange(12), np.arange(12))
    rates = 1 / (1 + np.exp(-lead))
    rates[0, 5] = rates[5, 0] = np.nan
    return ip.rank(ip.Matches.from_win_rates(rates, names, matches_per_pair=200))


@pytest.fixture(scope="session")
def awkward_page(awkward_board, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "awkward.html"
    ip.write_report(awkward_board, path, title="</title><b>League", notes=["<i>note</i>"])
    return path


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("chromium or chromedriver is not on PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = binary
    for flag in *FLAGS.split(), f"--user-data-dir={tmp_path_factory.mktemp('profile')}":
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # Given both paths, Selenium does not start the manager that would download them.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome
