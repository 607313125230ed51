"""report.html as headless Chromium shows it."""

import io
import shutil

import pytest
from PIL import Image

from ibplane.reporting import write_outputs
from tests.reporting.results import AWKWARD, awkward_result

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_BEST_AT_4 = "=1+1, 4 atoms\nI(X;T) 8.000 bits, I(Y;T) 0.500 bits\naccuracy 80.0%"


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_outputs(awkward_result(), folder)
    events = []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        page = browser.new_page(offline=True, viewport={"width": 1200, "height": 1000})
        for event in "request", "console", "pageerror":
            page.on(event, lambda what: events.append(getattr(what, "url", what)))
        page.goto((folder / "report.html").as_uri())
        yield page, events
        browser.close()


@pytest.fixture
def page(opened):
    return opened[0]


def held_out_point(page, start):
    return page.locator(f".point[aria-label^='{start}'][aria-label*='accuracy']")


def test_the_page_loads_nothing_else_and_raises_no_error(opened):
    page, events = opened
    assert [event for event in events if not str(event).startswith("data:")] == [page.url]
    assert page.evaluate("document.querySelector('img').naturalWidth") > 0


def test_the_users_text_stays_text(page):
    result, text = awkward_result(), page.inner_text("main")
    assert page.evaluate("[window.hit, document.scripts.length, document.images.length]") == [None, 1, 1]
    for expected in ["$a$ <b>&", "垃圾", *result.warnings, *result.failures, "{{ 7 * 7 }}", result.command]:
        assert expected in text
    atoms = page.locator(".atoms dd").first.locator("code").all_inner_texts()
    assert atoms == [*AWKWARD, "␣to␣", r"a\nb", r"\ud800"]
    assert page.locator("table").first.locator("td:nth-child(2)").all_inner_texts() == AWKWARD[::-1]


@pytest.mark.parametrize("width", [800, 1200])
def test_pointing_at_a_marker_shows_its_numbers(page, width):
    page.set_viewport_size({"width": width, "height": 1000})
    page.mouse.move(0, 0)
    assert not page.is_visible("#tip")
    box = held_out_point(page, "=1+1, 4").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    pixel = Image.open(io.BytesIO(page.screenshot(clip={"x": x, "y": y, "width": 1, "height": 1})))
    fifth_schemes_colour = (0xE6, 0x9F, 0x00)
    assert pixel.getpixel((0, 0))[:3] == pytest.approx(fifth_schemes_colour, abs=30)
    page.mouse.move(x + 2, y - 2)
    assert page.inner_text("#tip") == _BEST_AT_4


def test_the_keyboard_reaches_every_marker(page):
    page.mouse.move(0, 0)
    held_out_point(page, "=1+1, 2").focus()
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#tip") == _BEST_AT_4
    page.keyboard.press("Tab")
    assert page.inner_text("#tip").startswith("_x, 2 atoms")
    page.keyboard.press("Escape")
    assert not page.is_visible("#tip")
