import shutil

import pytest
from hypothesis import HealthCheck, settings
from support.synthetic_corpus import generate_corpus, generate_treebank, generate_words

import kugiri

settings.register_profile(
    "kugiri", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("kugiri")


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="report a skipped test or module as a failure")


def convert_skip_to_failure(report, config):
    if report.skipped and config.getoption("--fail-on-skip"):
        report.outcome, report.longrepr = "failed", f"--fail-on-skip is set: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return convert_skip_to_failure((yield), collector.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return convert_skip_to_failure((yield), item.config)


def pytest_make_parametrize_id(val, argname):
    """Keep bytes out of test ids: a gzip header holds the time, and all xdist workers must collect the same ids."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def zh():
    """Shared by all tests. A test that adds words must load its own."""
    return kugiri.load("zh")


@pytest.fixture(scope="session")
def ja():
    return kugiri.load("ja")


@pytest.fixture(scope="session")
def en():
    return kugiri.load("en")


@pytest.fixture(scope="session")
def small_analyzer():
    """A small model with every component."""
    return kugiri.train(generate_treebank(200), language="ja")


@pytest.fixture(scope="session")
def small_segmenter():
    """A small model with every kind of feature but trigrams."""
    return kugiri.train(
        generate_corpus(300), lexicons=kugiri.Lexicon(generate_words()[::2]), templates="six", patterns=True
    )


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.on("dialog", errors.append)
        yield page
    assert errors == []
