"""The figure for an author's own paper."""

import re
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_hex

from ibplane import plot_plane
from tests.reporting.figures.looking import assert_tidy, labels, legend_texts, line, shown_texts
from tests.reporting.figures.seeded import seeded_results
from tests.reporting.results import decided_result, layer_result, make_result, with_plane

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

RESULTS = seeded_results()
MANY = [f"scheme-{number}" for number in range(11)]


def band(ax, name):
    """The points of the outline of the band that has a line's colour."""
    colour = to_hex(line(ax, name).get_color())
    (found,) = (one for one in ax.collections if [*map(to_hex, one.get_facecolor())] == [colour])
    return found.get_paths()[0].vertices


def test_each_dataset_is_a_lettered_panel_with_the_mean_and_deviation_of_its_seeds():
    figure = plot_plane(RESULTS, style="paper")
    titles = ["(a) sms-spam", "(b) apple-twitter", "(c) conference-papers"]
    assert [ax.get_title() for ax in figure.axes] == titles
    first, _, last = figure.axes
    assert first.get_shared_x_axes().joined(first, last)
    assert first.get_shared_y_axes().joined(first, last)
    assert sum(bool(ax.get_xlabel()) + bool(ax.get_ylabel()) for ax in figure.axes) == 2
    assert legend_texts(figure.legends[0]) == ["mine", "words-chi2", "hashing", "best known boundary"]
    # The scales 0.8, 0.9 and 1 have the mean 0.9 and the standard deviation 0.1.
    assert line(last, "mine").get_ydata() == pytest.approx([0.18, 0.45, 0.54])
    assert {round(y, 6) for x, y in band(last, "mine") if x == 8} == {0.4, 0.5}
    assert "means over 3 seeds" in figure.caption
    assert "one standard deviation" in figure.caption
    assert not re.search(r"[%$#&_{}\\^~]", figure.caption)


def test_a_paper_has_no_words_rings_or_hatching_in_its_plane():
    figure = plot_plane(decided_result(MANY), style="paper")
    (ax,) = figure.axes
    assert labels(ax) == []
    assert not any(one.get_hatch() for one in ax.collections)
    assert not any(one.get_markerfacecolor() == "none" for one in ax.lines)
    assert legend_texts(figure.legends[0]) == [*MANY, "best known boundary"]
    assert all(line(ax, name).get_alpha() is None for name in MANY)


def test_a_much_lower_plane_is_not_flattened_by_a_shared_axis():
    high = make_result(protocols=["held-out"], name="high")
    boundary = replace(high.planes["held-out"].boundary, relevance=np.array([0, 3.0]))
    low, high = plot_plane([RESULTS[0], with_plane(high, boundary=boundary)], style="paper").axes
    assert low.get_ylim()[1] < 1 < 3 < high.get_ylim()[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("results", "options"),
    [
        (RESULTS, {"style": "paper", "width": 3.25, "font_size": 9}),
        (RESULTS, {"style": "paper", "width": 5.5, "font_size": 10, "font": "serif"}),
        (RESULTS, {"width": 4.4, "font_size": 8}),
        (make_result(MANY[:3]), {"width": 3.25, "font_size": 7}),
        ([layer_result(), layer_result("kde")], {"style": "paper", "width": 3.25, "font_size": 8}),
    ],
)
def test_the_width_and_the_size_of_all_text_are_exact_and_nothing_collides(results, options):
    figure = plot_plane(results, **options)
    assert_tidy(figure)
    assert figure.get_figwidth() == options["width"]
    assert {text.get_fontsize() for text in shown_texts(figure)} == {options["font_size"]}


def test_the_callers_settings_are_followed():
    settings = {"font.size": 11, "axes.titlesize": 13, "lines.linewidth": 3, "axes.linewidth": 2}
    with matplotlib.rc_context({**settings, "axes.prop_cycle": matplotlib.cycler(color=["red", "teal"])}):
        figure = plot_plane(RESULTS[0], style="paper", width=6)
    (ax,) = figure.axes
    assert {text.get_fontsize() for text in shown_texts(figure) if text is not ax.title} == {11}
    assert (ax.title.get_fontsize(), ax.spines["left"].get_linewidth()) == (13, 2)
    assert (line(ax, "mine").get_linewidth(), line(ax, "mine").get_color()) == (3, "#ff0000")


@pytest.mark.parametrize("math", [False, True])
def test_only_the_authors_text_is_typeset_and_only_when_asked(math):
    long = "a name that goes on " * 9 + r"$\alpha + \beta$"
    result = make_result(["$data$", "mine", "long"], ["held-out"])
    names = {"mine": r"$\chi^2$", "long": long}
    figure = plot_plane(result, style="paper", names=names, titles=["$k = 2$"], math=math)
    typeset = {text.get_text().replace("\n", " "): text.get_parse_math() for text in shown_texts(figure)}
    assert [typeset[text] for text in ("$data$", r"$\chi^2$", long, "$k = 2$")] == [False, math, math, math]


def test_a_users_scheme_is_never_pale_unless_another_is_highlighted():
    result = decided_result(MANY)
    paths = {
        name: replace(path, built_in=name != MANY[3])
        for name, path in result.planes["held-out"].schemes.items()
    }

    def strong(**options):
        (ax,) = plot_plane(with_plane(result, schemes=paths), **options).axes
        front = max(MANY, key=lambda name: line(ax, name).get_zorder())
        return {name for name in MANY if line(ax, name).get_alpha() is None}, front

    assert strong()[0] == {MANY[0], MANY[3], *MANY[-2:]}
    assert strong(highlight=[MANY[5]]) == ({MANY[5]}, MANY[5])


@pytest.mark.parametrize("style", ["default", "paper"])
def test_a_line_stays_in_its_band_and_the_way_to_its_first_point_is_dotted(style):
    result = make_result(["late", "other"], ["held-out"])
    paths, relevance = result.planes["held-out"].schemes, np.array([0.4, 0.1, 0.6])
    late = replace(
        paths["late"],
        complexity=np.array([42.0, 60, 90]),
        relevance=relevance,
        relevance_low=relevance - 0.02,
        relevance_high=relevance + 0.02,
        envelope=[0, 2],
    )
    (ax,) = plot_plane(with_plane(result, schemes={**paths, "late": late}), style=style).axes
    assert line(ax, "late").get_xydata().tolist() == [[42, 0.4], [60, 0.1], [90, 0.6]]
    outline = {(x, round(y, 6)) for x, y in band(ax, "late")}
    assert outline == {(42, 0.38), (42, 0.42), (60, 0.08), (60, 0.12), (90, 0.58), (90, 0.62)}
    dotted = line(ax, "late, scored")
    assert dotted.is_dashed()
    assert np.interp([0, 21, 42], *dotted.get_data()) == pytest.approx([0, 0.2, 0.4])


def test_the_layers_of_one_step_can_be_joined_and_networks_share_their_axes():
    wide = layer_result("held-out", complexity=np.array([[800, 950, 900], [3, 5, 2]]))
    first, second, _ = plot_plane([layer_result(), wide], join_layers=True).axes
    (steps,) = (one for one in first.collections if one.get_label() == "the layers at one step")
    assert [piece.tolist() for piece in steps.get_segments()][::2] == [
        [[8, 0.6], [3, 0.1]],
        [[9, 0.95], [2, 0.9]],
    ]
    assert (first.axis(), first.get_xscale()) == (second.axis(), second.get_xscale())
    assert first.get_xlim()[1] > 950
