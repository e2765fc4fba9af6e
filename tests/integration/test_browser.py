"""Reports, opened from disk in Chromium."""

import csv
import shutil
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
import pytest

import gameopt
from gameopt.plotting.style import series_style
from gameopt.report.explorer import Mark, Series, build_explorer
from gameopt.report.explorer_series import build_run_explorers
from gameopt.report.html import render_explorer_page

sync_api = pytest.importorskip("playwright.sync_api")
pytestmark = [pytest.mark.browser, pytest.mark.skipif(not shutil.which("chromium"), reason="requires chromium")]
expect = sync_api.expect

MARKUP_TEXT = '</script><!--<b>$x$ &lt; %{y} "汉"</b>'
MOBILE_DEVICE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}


class IdentityProblem(gameopt.Problem):
    """Each objective is one gene. If `raises_error` is true, scoring a batch of 7 genomes raises."""

    objective_count: int = 2
    raises_error: bool = False

    def setup(self):
        self.space = gameopt.Reals(3, -1, 1)
        self.objectives = [gameopt.minimize(f"f{n}") for n in range(self.objective_count)]

    def score(self, X):
        if self.raises_error and len(X) == 7:
            raise ValueError(MARKUP_TEXT)
        return X[:, : self.objective_count]

    def rule_texts(self, X):
        return [f"{MARKUP_TEXT} {genome[0]}" for genome in X]


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_file(browser):
    """Yield a function that opens a file. Fail the test if the page logs a message or requests another file."""
    errors = []
    contexts = []

    def open_page(path, **device_options):
        contexts.append(browser.new_context(**device_options))
        page = contexts[-1].new_page()
        url = Path(path).resolve().as_uri()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.on("request", lambda request: request.url == url or errors.append(request.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


def write_explorer_page(explorer):
    Path("front.html").write_text(render_explorer_page(MARKUP_TEXT, explorer), "utf-8")
    return "front.html"


def wait_until_rendered(figure):
    figure.scroll_into_view_if_needed()
    figure.locator(".point").first.wait_for(state="attached")
    return figure


def get_point_center(figure, row):
    """Return the screen position of point `row` of the first front, whose trace is drawn last."""
    figure.locator(".plot").scroll_into_view_if_needed()
    box = figure.locator(".trace").last.locator(".point").nth(row).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def get_x_range(figure):
    return figure.locator(".plot").evaluate("plot => plot.layout.xaxis.range")


def read_clipboard(page):
    """Paste the clipboard into a new text area, and return its text."""
    page.evaluate("document.body.append(document.createElement('textarea'))")
    text_area = page.locator("textarea").last
    text_area.press("ControlOrMeta+v")
    return text_area.input_value()


def assert_valid_page(page):
    """Assert that nothing overflows the viewport, every link target exists, and no text is parsed as markup."""
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.width >= 200)")
    links = page.evaluate("[...document.links].map(link => link.href)")
    assert [link for link in links if not Path(url2pathname(urlparse(link).path)).is_file()] == []
    assert page.locator("b").count() == 0


def test_click_pins_point_and_copied_genome_evaluates_to_its_scores(open_file, cli):
    assert cli("run", "ipd", "--set", "memory=1", "--budget", 300, "--seed", 1, "--out", "run").status == 0
    rows = list(csv.DictReader(Path("run/front.csv").read_text().splitlines()))
    page = open_file("run/report.html")
    figure = wait_until_rendered(page.locator(".explorer"))
    first_center = get_point_center(figure, 0)
    last_center = get_point_center(figure, len(rows) - 1)
    page.mouse.click(*first_center)
    page.mouse.move(*last_center, steps=5)
    expect(figure.locator(".hovertext")).to_contain_text(f"own {float(rows[-1]['own']):.7g}")
    expect(figure.locator(".origin")).to_contain_text("row 1 of front.csv")
    expect(figure.locator(".scores")).to_contain_text(f"own {float(rows[0]['own']):.7g}")
    expect(figure.locator(".rules")).to_contain_text("of its 4 rules")
    pin_box = figure.locator(".shapelayer path").bounding_box()
    assert (pin_box["x"] + pin_box["width"] / 2, pin_box["y"] + pin_box["height"] / 2) == pytest.approx(
        first_center, abs=1
    )
    figure.get_by_text("Copy genome").click()
    expect(figure.locator(".copied")).to_have_text("Copied.")
    output = cli("evaluate", "ipd", read_clipboard(page), "--set", "memory=1").out
    assert list(csv.DictReader(output.splitlines())) == rows[:1]
    assert page.locator("a[href='figures/front.pdf'], a[href='figures/front.png']").count() == 2
    assert_valid_page(page)

    mobile_page = open_file("run/report.html", **MOBILE_DEVICE)
    figure = wait_until_rendered(mobile_page.locator(".explorer"))
    mobile_page.touchscreen.tap(*get_point_center(figure, 0))
    expect(figure.locator(".origin")).to_contain_text("row 1 of front.csv")
    expect(mobile_page.get_by_text("Scroll sideways").locator("visible=true").first).to_be_visible()
    assert_valid_page(mobile_page)


def test_keyboard_navigation_zoom_axis_selection_and_hiding(open_file):
    t = np.linspace(0, 1, 11)
    objectives = [gameopt.maximize(MARKUP_TEXT), gameopt.minimize("b"), gameopt.minimize("c")]
    fronts = [
        Series(MARKUP_TEXT, np.c_[t, t**2, 100 - t], [MARKUP_TEXT] * 11),
        Series("plain", np.c_[t, t**2 + 1, 200 - t]),
    ]
    page = open_file(write_explorer_page(build_explorer(fronts, objectives, [Mark(0, 5, MARKUP_TEXT)])))
    figure = wait_until_rendered(page.locator(".explorer"))
    origin = figure.locator(".origin")
    full_range = get_x_range(figure)
    expect(origin).to_have_text(f"{MARKUP_TEXT}, row 6 ({MARKUP_TEXT})")
    expect(figure.locator(".textpoint")).to_have_text(MARKUP_TEXT)
    expect(figure.locator(".genome")).to_have_text(MARKUP_TEXT)

    for _ in range(4):  # Two checkboxes and the y axis selector precede the plot in tab order.
        page.keyboard.press("Tab")
    for key, expected_origin in [
        ("ArrowRight", f"{MARKUP_TEXT}, row 7"),
        ("ArrowDown", "plain, row 7"),
        ("Home", "plain, row 1"),
    ]:
        page.keyboard.press(key)
        expect(origin).to_have_text(expected_origin)
    expect(figure.get_by_text("Copy genome")).to_be_hidden()
    page.keyboard.press("+")
    assert np.ptp(get_x_range(figure)) == pytest.approx(np.ptp(full_range) / 2)
    page.keyboard.press("End")
    assert get_x_range(figure)[0] < 1 < get_x_range(figure)[1]
    page.keyboard.press("0")
    assert get_x_range(figure) == full_range

    figure.get_by_label("plain").uncheck()
    expect(origin).to_be_hidden()
    expect(figure.locator(".point")).to_have_count(11 + 1)
    box = figure.locator(".plot").bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 200, steps=3)
    page.mouse.up()
    page.wait_for_function("document.querySelector('.plot').layout.xaxis.range[1] < 0.5")
    figure.get_by_label("Horizontal axis").select_option(index=2)
    assert 90 < get_x_range(figure)[0] < 99
    assert_valid_page(page)


def test_study_with_twelve_optimizers_and_failures_renders_in_mobile_viewport(open_file):
    labels = [MARKUP_TEXT, *(f"search {n}" for n in range(2, 13))]
    game = f"{__file__}:IdentityProblem"
    definition = {
        "seeds": 2,
        "budget": 30,
        "problems": [
            {"name": game, "label": "one", "objective_count": 1},
            {"name": game, "label": "three", "objective_count": 3, "raises_error": True},
        ],
        "optimizers": [{"name": "random", "label": label, "pop_size": 6 + n} for n, label in enumerate(labels)],
    }
    study = gameopt.run_study(definition, "study", workers=1)
    assert len(study.failures) == 2
    page = open_file("study/report.html", **MOBILE_DEVICE)
    for figure, comparison in zip(page.locator(".explorer").all(), study.comparisons.values(), strict=True):
        traces = wait_until_rendered(figure).locator(".plot").evaluate("plot => plot.data.slice(0, -1).reverse()")
        legend_labels = [label[1:] for label in figure.locator(".legend label").all_text_contents()]
        assert set(legend_labels) == set(comparison.results)
        expected_colors = [series_style(labels.index(label))["color"] for label in legend_labels]
        assert [trace["marker"]["color"] for trace in traces] == expected_colors
        assert len({(trace["marker"]["color"], trace["marker"]["symbol"]) for trace in traces}) == len(legend_labels)

        figure.get_by_text("Next").tap()
        label, seed, row = figure.locator(".origin").text_content().split(", ")
        (run,) = [run for run in comparison.results[label] if f"seed {run.seed}" == seed]
        genome = run.X[int(row.split()[1]) - 1]
        expect(figure.locator(".rules")).to_have_text(f"{MARKUP_TEXT} {genome[0]}")
        figure.get_by_text("Copy genome").tap()
        expect(figure.locator(".copied")).to_have_text("Copied.")
        assert genome[0] < 0
        assert read_clipboard(page) == " " + " ".join(map(str, genome.tolist()))
    assert MARKUP_TEXT in page.locator("section").first.inner_text()
    assert_valid_page(page)


def test_single_point_is_rendered_without_plot(open_file):
    result = gameopt.optimize(IdentityProblem(objective_count=1), "random", budget=30, seed=1)
    page = open_file(write_explorer_page(build_run_explorers(result)[0]))
    expect(page.locator(".scores")).to_have_text(f"f0 {result.F[0, 0]:.7g}")
    expect(page.get_by_text("Copy genome")).to_be_visible()
    expect(page.locator(".plot")).to_be_hidden()
    assert Path("front.html").stat().st_size < 100_000
