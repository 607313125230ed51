import itertools
import warnings
from dataclasses import replace

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.text import Text

from ibplane.reporting import plot_plane, plot_planes
from ibplane.reporting._lettering import _fonts_for
from ibplane.reporting._styles import scheme_style
from tests.reporting.results import AWKWARD, make_result, result_of, undefined_result

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

DOZEN = [f"scheme-{letter}" for letter in "abcdefghijkl"]


def line(ax, name):
    (found,) = (one for one in ax.lines if one.get_label() == name)
    return found


def area(ax, name):
    (region,) = (one for one in ax.collections if one.get_label() == name)
    x, y = region.get_paths()[0].vertices.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def labels(ax):
    return [text.get_text() for text in ax.texts if text.get_visible()]


def legend_texts(legend):
    return [text.get_text() for text in legend.get_texts()]


def assert_tidy(figure):
    """No label, title or legend overlaps another or leaves the figure."""
    figure.draw_without_rendering()
    boxes = [legend.get_window_extent() for legend in figure.legends]
    for ax in figure.axes:
        texts = [*ax.texts, ax.title, ax.xaxis.label, ax.yaxis.label]
        boxes += [Text.get_window_extent(text) for text in texts if text.get_visible()]
        boxes += [ax.get_legend().get_window_extent()] if ax.get_legend() else []
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_one_scheme_is_drawn_as_in_the_paper_and_shaded_as_it_is_scored():
    figure = plot_plane(make_result(dataset={"true_information": 0.9}))
    assert_tidy(figure)
    paper, held_out = figure.axes
    assert figure.get_figwidth() == 7
    assert (area(paper, "Region I"), area(paper, "Region II")) == pytest.approx((2, 6))
    assert (area(held_out, "Region I"), area(held_out, "Region II")) == pytest.approx((8.5, 16.3))
    assert {"Region I", "Region II", "infeasible", "a", "b", "log₂ N", "2", "8"} <= set(labels(paper))
    assert {"Region I", "Region II", "infeasible", "budget"} <= set(labels(held_out))
    assert "IPAR 0.334 ± 0.002; shuffled 3.200" in paper.get_title()
    assert "IPAR 0.521 (0.421 to 0.621)" in held_out.get_title()
    assert "shuffled labels" in legend_texts(paper.get_legend())
    assert any(list(one.get_xdata()) == [10, 10] for one in paper.lines)  # log2 of 1,024 documents
    assert list(line(held_out, "true I(X;Y)").get_ydata()) == [0.9, 0.9]
    assert all("bits" in ax.get_xlabel() and "bits" in ax.get_ylabel() for ax in figure.axes)


@pytest.mark.parametrize(
    ("name", "corners"),
    [
        ("lzw-dpm", ([0, 2, 8, 16, 32], [0, 0.2, 0.5, 0.6, 0.6])),
        ("best known boundary", ([0, 2], [0, 0.8])),
        ("ceiling min(x, H(Y))", ([0, 1], [0, 1])),
    ],
)
def test_lines_on_the_log_axis_follow_the_scored_polylines(name, corners):
    (ax,) = plot_plane(make_result(), protocol="held-out").axes
    assert ax.get_xscale() == "symlog"
    scale, (x, y) = ax.xaxis.get_transform(), line(ax, name).get_data()
    at = np.linspace(0, 32, 500)
    on_the_page = np.interp(scale.transform(at), scale.transform(x), y)
    assert on_the_page == pytest.approx(np.interp(at, *corners), abs=5e-4)
    assert x[-1] >= 32


def test_a_high_ceiling_leaves_the_view_and_only_what_is_above_it_is_infeasible():
    plane = replace(make_result().planes["held-out"], label_entropy=6.0)
    (ax,) = plot_plane(result_of({"held-out": plane})).axes
    assert 0.83 < ax.get_ylim()[1] < 1
    (hatched,) = (one.get_paths()[0] for one in ax.collections if one.get_label() == "infeasible")
    assert hatched.contains_points([(0.85, 0.9), (0.91, 0.9)]).tolist() == [True, False]


def test_undefined_ipar_is_said_and_not_shaded_and_a_negative_estimate_stays_in_view():
    figure = plot_plane(undefined_result())
    assert_tidy(figure)
    for ax in figure.axes:
        assert "IPAR undefined" in ax.get_title()
        assert not any(one.get_label().startswith("Region") for one in ax.collections)
    assert "a = b" in labels(figure.axes[0])
    assert figure.axes[1].get_ylim()[0] < -0.05


def test_a_dozen_schemes_get_a_ranked_legend():
    figure = plot_plane(make_result(DOZEN), protocol="held-out")
    assert_tidy(figure)
    entries = legend_texts(figure.axes[0].get_legend())
    assert [entry.split(":")[0] for entry in entries[:12]] == [
        f"{place}. {name}" for place, name in enumerate(DOZEN[::-1], 1)
    ]
    assert entries[0].endswith("0.521 (0.421 to 0.621)")


def test_a_dozen_schemes_differ_without_colour():
    styles = map(scheme_style, range(12))
    assert len({(style["marker"], style["markerfacecolor"] == "white") for style in styles}) == 12


def test_names_stay_text_and_long_ones_keep_both_ends():
    figure = plot_plane(
        make_result([*AWKWARD[1:], r"$\bad$", "start" + "x" * 5000 + "end"], name=r"$\frac$" * 30)
    )
    assert_tidy(figure)
    legend = figure.axes[1].get_legend()
    assert not any(text.get_parse_math() for text in legend.get_texts())
    long, *others = (entry[3:].split(":")[0] for entry in legend_texts(legend)[:6])
    assert others == [r"$\bad$", *AWKWARD[:0:-1]]
    assert long.startswith("start")
    assert long.endswith("end")


def test_chinese_is_drawn_in_a_font_that_has_it():
    if _fonts_for(frozenset("垃圾"))[1]:
        pytest.skip("no Chinese font is installed")
    figure = plot_plane(make_result(name="垃圾"), protocol="paper")
    figure.draw_without_rendering()  # matplotlib would warn of a missing glyph
    assert "垃圾" in figure.axes[0].get_title()


def test_a_missing_font_gives_one_message_that_names_the_remedy(monkeypatch):
    monkeypatch.setattr("ibplane.reporting._lettering._fallback_families", list)
    monkeypatch.setattr("ibplane.reporting._lettering._fonts_for", _fonts_for.__wrapped__)
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        plot_plane(make_result(["常用词"], name="垃圾")).draw_without_rendering()
    (warning,) = raised
    assert "Install Noto Sans CJK" in str(warning.message)


@pytest.mark.parametrize("layout", ["none", "tight afterwards", "constrained"])
def test_the_callers_axes_get_the_planes_with_room_for_their_legends(layout):
    before = dict(matplotlib.rcParams)
    figure, axes = plt.subplots(1, 2, figsize=(8, 4), layout=layout if layout == "constrained" else None)
    axes[0].plot([], [])
    assert plot_plane(make_result(), ax=axes) is figure
    if layout == "tight afterwards":
        figure.tight_layout()
    assert_tidy(figure)
    assert plt.get_fignums() == [figure.number]
    assert dict(matplotlib.rcParams) == before


def test_one_axes_gets_the_held_out_plane_unless_told_otherwise():
    _, (first, second, third) = plt.subplots(1, 3, figsize=(12, 4))
    plot_plane(make_result(), ax=first)
    plot_plane(make_result(), ax=second, protocol="paper")
    plot_plane(make_result(protocols=["paper"]), ax=third)
    assert ["held-out" in ax.get_title() for ax in (first, second, third)] == [True, False, False]


def test_one_scheme_chosen_from_several_is_shaded():
    (ax,) = plot_plane(make_result(["a", "b"]), protocol="held-out", schemes="a").axes
    assert area(ax, "Region II") == pytest.approx(0.3 * 16.3)
    assert "b" not in [one.get_label() for one in ax.lines]


def test_a_scheme_keeps_its_style_across_a_grid():
    results = [make_result(["a", "b", "c"], name="one"), make_result(["c", "a"], dataset={"subset": "Part."})]
    figure = plot_planes(results * 2 + results[:1])
    assert_tidy(figure)
    assert len(figure.axes) == 5
    assert len({line(ax, "c").get_color() for ax in figure.axes}) == 1
    assert line(figure.axes[1], "a").get_color() != line(figure.axes[1], "c").get_color()
    assert figure.axes[1].get_title() == "toy (subset)\nbest: a (tied)"
    assert legend_texts(figure.legends[0])[:3] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r: plot_plane(r, protocol="test"), ValueError, "choose paper or held-out"),
        (lambda r: plot_plane(r, schemes=["bpe"]), ValueError, "'bpe'; choose from lzw-dpm"),
        (lambda r: plot_plane(r, schemes=[]), ValueError, "no scheme"),
        (lambda r: plot_plane("result.json"), TypeError, "load_result"),
        (lambda r: plot_plane(r, ax="left"), TypeError, "Axes"),
        (lambda r: plot_planes([]), ValueError, "at least one"),
        (lambda r: plot_planes([r], columns=0), ValueError, "at least 1"),
        (lambda r: plot_planes([r, make_result(["a"])], schemes="a"), ValueError, "none of the chosen"),
    ],
)
def test_bad_choices_are_refused_before_a_figure_is_made(call, error, message):
    with pytest.raises(error, match=message):
        call(make_result())
    assert not plt.get_fignums()


def test_the_number_of_axes_must_be_that_of_the_planes():
    with pytest.raises(ValueError, match="3 axes for 2 plane"):
        plot_plane(make_result(), ax=plt.subplots(3)[1])
