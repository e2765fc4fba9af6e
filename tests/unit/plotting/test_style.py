"""Figures follow the user's matplotlib settings, and reports use the report style."""

from io import BytesIO

import matplotlib as mpl
import numpy as np
import pytest
from cycler import cycler
from matplotlib.colors import to_hex

import gameopt
from gameopt import games, report
from gameopt.report import keeping_styles, plot_front, plot_fronts, plot_progress, save_figure
from gameopt.toolkit import legend_below, series_style
from tests.support.reports import INVALID_MATHTEXT, create_user_axes


@pytest.fixture
def result(data_directory):
    return gameopt.load_result(data_directory / "format-2-run")


@pytest.mark.parametrize("plot_function", [plot_front, plot_progress])
def test_user_font_size_and_colors_apply(plot_function, result):
    with mpl.rc_context({"font.size": 17, "axes.prop_cycle": cycler(color=["red", "lime"])}):
        initial_settings = dict(mpl.rcParams)
        ax = plot_function(result)
        save_figure(ax.figure, "figure.svg")
        assert dict(mpl.rcParams) == initial_settings
    assert {text.get_fontsize() for text in (ax.xaxis.label, *ax.get_xticklabels())} == {17}
    assert to_hex(ax.lines[0].get_color()) in ("#ff0000", "#00ff00")


def test_every_plot_function_uses_user_axes_and_settings(result, data_directory):
    (comparison,) = gameopt.load_study(data_directory / "format-2-study").comparisons.values()
    labels = list(comparison.results)
    game = games.get_game([[3, 0], [5, 1]])
    gene_values = np.array([1.0, 2.0])
    plot_calls = [
        (report.plot_front, result),
        (report.plot_progress, result),
        (report.plot_final_values, comparison),
        (report.plot_anytime, comparison, labels),
        (report.plot_target, comparison, labels),
        (report.plot_attainment, comparison.fronts, comparison.objectives),
        (report.plot_gene_bars, gene_values, [INVALID_MATHTEXT, "b"], INVALID_MATHTEXT),
        (report.plot_gene_map, gene_values[None], [INVALID_MATHTEXT, "b"], INVALID_MATHTEXT),
        (report.plot_profiles, game, {INVALID_MATHTEXT: np.full((2, 2), 0.25)}),
    ]
    settings = {"font.size": 14, "axes.formatter.use_mathtext": True, "axes.prop_cycle": cycler(color=["red", "lime"])}
    with mpl.rc_context(settings):
        axes = create_user_axes(3, 3).ravel()
        for ax, (plot_function, *arguments) in zip(axes, plot_calls, strict=True):
            assert plot_function(*arguments, ax=ax) is ax
        ax.figure.canvas.draw()
    assert not ax.figure.legends
    for text in ax.figure.findobj(mpl.text.Text):
        assert text.get_parse_math() == ("nonsense" not in text.get_text())
    for ax in axes:
        assert min(text.get_fontsize() for text in ax.get_xticklabels()) > 12
        colors = [
            *(line.get_color() for line in ax.lines),
            *(color for collection in ax.collections for color in collection.get_facecolor()),
        ]
        assert not {to_hex(color).upper() for color in colors} & {"#0072B2", "#D55E00", "#E69F00"}


def test_legend_is_inside_user_axes(result):
    axes = create_user_axes()
    axes[0, 0].plot([300], [150], label=r"$\alpha$")
    axes[1, 1].plot([0, 1], label="another panel's")
    ax = plot_front(result, axes[0, 0], known=result.F)
    ax.figure.canvas.draw()
    legend_box = ax.get_legend().get_window_extent()
    assert not ax.figure.legends and ax.bbox.contains(*legend_box.p0) and ax.bbox.contains(*legend_box.p1)
    legend_texts_by_label = {text.get_text(): text for text in ax.get_legend().get_texts()}
    assert legend_texts_by_label[r"$\alpha$"].get_parse_math() and "another panel's" not in legend_texts_by_label
    assert not axes[0, 1].has_data()


@pytest.mark.parametrize("has_user_axes", [False, True])
@pytest.mark.parametrize("n_obj", [1, 2, 3, 4])
def test_ticks_use_mathtext_and_names_do_not(has_user_axes, n_obj):
    objectives = [gameopt.minimize(f"{INVALID_MATHTEXT} {index}") for index in range(n_obj)]
    with mpl.rc_context({"axes.formatter.use_mathtext": True}):
        ax = plot_fronts(
            {INVALID_MATHTEXT: np.eye(n_obj)}, objectives, create_user_axes(1, 1)[0, 0] if has_user_axes else None
        )
        legend_below(ax)
        ax.set_title("$f_1$")
        save_figure(ax.figure, "figure.svg")
        ax.figure.savefig(BytesIO())  # Both calls would raise if a name were parsed as mathtext.
    texts = ax.figure.findobj(mpl.text.Text)
    tick_labels = [text for text in texts if "mathdefault" in text.get_text()]
    assert all(text.get_parse_math() for text in [*tick_labels, ax.title]) and (tick_labels or n_obj > 2)
    assert sum("nonsense" in text.get_text() for text in texts) > n_obj


def test_report_ignores_user_settings(result):
    def render_front_png(directory):
        return (gameopt.save(result, directory) / "figures" / "front.png").read_bytes()

    user_settings = {"font.size": 20, "axes.formatter.use_mathtext": True, "axes.prop_cycle": cycler(color="rg")}
    with mpl.rc_context(user_settings | {"axes.facecolor": "black"}):
        customized_png = render_front_png("customized")
    assert customized_png == render_front_png("default")


@pytest.mark.parametrize("colors", [None, "k", "rgb"])
def test_twelve_series_have_distinct_styles(colors):
    with mpl.rc_context({"axes.prop_cycle": cycler(color=colors)} if colors else {}):
        assert len({(style["color"], style["marker"]) for style in map(series_style, range(12))}) == 12


def test_twelve_named_series_differ_in_both_color_and_marker():
    with keeping_styles("abcdefghijkl"):
        styles = [series_style(0, name) for name in "abcdefghijkl"]
    assert len({style["color"] for style in styles}) == len({style["marker"] for style in styles}) == 12
