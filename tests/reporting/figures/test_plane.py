import io
import warnings
from dataclasses import replace

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

from ibplane.reporting import plot_plane, plot_planes
from ibplane.reporting.figures._lettering import _fallback_families, _suppliers
from ibplane.reporting.figures._styles import scheme_style
from tests.reporting.figures.looking import area, assert_tidy, labels, legend_texts, line
from tests.reporting.results import (
    AWKWARD,
    curve,
    decided_result,
    layer_result,
    make_result,
    result_of,
    undefined_result,
    with_plane,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

MANY = [f"scheme-{letter}" for letter in "abcdefghijklmnopqrst"]


def test_one_scheme_is_drawn_as_in_the_paper_and_shaded_as_it_is_scored():
    figure = plot_plane(make_result(dataset={"true_information": 0.9}))
    assert_tidy(figure)
    paper, held_out = figure.axes
    assert figure.get_figwidth() == 7
    assert (area(paper, "Region I"), area(paper, "Region II")) == pytest.approx((2, 6))
    assert (area(held_out, "Region I"), area(held_out, "Region II")) == pytest.approx((8.5, 16.3))
    assert {"Region I", "Region II", "infeasible", "a", "b", "log₂ N", "2", "8"} <= set(labels(paper))
    assert {"Region I", "Region II", "infeasible", "budget"} <= set(labels(held_out))
    assert "75.0% attained, IPAR 0.334 ± 0.002" in paper.get_title()
    assert "65.7% attained, IPAR 0.521 (0.421 to 0.621)" in held_out.get_title()
    assert "shuffled labels: 23.8% (IPAR 3.200)" in legend_texts(paper.get_legend())
    key = legend_texts(held_out.get_legend())
    assert "best known boundary: n-grams, 0.800 bits, accuracy 95.0%" in key
    assert "Areas are scored on a linear axis." in key
    assert any(list(one.get_xdata()) == [10, 10] for one in paper.lines)  # log2 of 1,024 documents
    assert set(line(held_out, "true I(X;Y)").get_ydata()) == {0.9}
    assert all("bits" in ax.get_xlabel() and "bits" in ax.get_ylabel() for ax in figure.axes)


@pytest.mark.parametrize(
    ("name", "corners"),
    [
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


def test_twenty_schemes_get_a_ranked_legend_that_leads_with_the_share():
    figure = plot_plane(make_result(MANY), protocol="held-out")
    assert_tidy(figure)
    entries = legend_texts(figure.legends[0])
    assert [entry.split(":")[0] for entry in entries[:20]] == [
        f"{place}. {name}" for place, name in enumerate(MANY[::-1], 1)
    ]
    assert entries[0].endswith(": 65.7% (IPAR 0.521)")


@pytest.mark.parametrize(("schemes", "strong"), [(None, {MANY[0], *MANY[-2:]}), (MANY[:6], set(MANY[:6]))])
def test_in_a_crowd_the_leaders_and_the_recommended_come_forward_unless_the_author_chose(schemes, strong):
    (ax,) = plot_plane(decided_result(MANY), schemes=schemes).axes
    drawn = {name: line(ax, name) for name in schemes or MANY}
    assert {name for name, one in drawn.items() if one.get_alpha() is None} == strong
    assert set(sorted(drawn, key=lambda name: -drawn[name].get_zorder())[: len(strong)]) == strong


def test_two_dozen_schemes_differ_without_colour():
    styles = map(scheme_style, range(24))
    assert len({(style["marker"], style["markerfacecolor"] == "white") for style in styles}) == 24


def test_the_line_joins_the_measured_points_and_the_envelope_is_dotted_and_shaded():
    result = make_result(protocols=["held-out"])
    plane = result.planes["held-out"]
    path = replace(plane.schemes["lzw-dpm"], relevance=np.array([0.4, 0.1, 0.6]), envelope=[0, 2])
    (ax,) = plot_plane(with_plane(result, schemes={"lzw-dpm": path}), xscale="linear").axes
    assert ax.get_xscale() == "linear"
    assert area(ax, "Region II") == pytest.approx(0.4 + 14 * 0.5 + 16 * 0.6)
    assert line(ax, "lzw-dpm").get_xydata().tolist() == [[2, 0.4], [8, 0.1], [16, 0.6]]
    x, y = line(ax, "lzw-dpm, scored").get_data()
    assert np.interp([1, 9, 32], x, y) == pytest.approx([0.2, 0.5, 0.6])


@pytest.mark.parametrize(("x", "places"), [("stored-bits", [8, 16, 64]), ("stored-bytes", [1, 2, 8])])
def test_vectors_are_drawn_by_stored_size_under_the_whole_vectors_level(x, places):
    result = decided_result(["pq", "mine"], vectors=True, protocols=["paper", "held-out"])
    paths = result.planes["held-out"].schemes
    result = with_plane(result, schemes={**paths, "mine": replace(paths["mine"], stored_bits=None)})
    figure = plot_plane(result, x=x)
    assert_tidy(figure)
    (ax,) = figure.axes
    assert list(line(ax, "pq").get_xdata()) == places
    assert ax.get_xlabel().startswith(x.replace("stored-", "Stored "))
    assert set(line(ax, "whole vector").get_ydata()) == {0.7}
    assert "whole vector: 0.700 bits, accuracy 90.0%" in legend_texts(ax.get_legend())
    assert "Not shown, as their stored size is unknown: mine." in legend_texts(ax.get_legend())
    assert "mine" not in [one.get_label() for one in ax.lines]
    assert not any(one.get_label().startswith("Region") for one in ax.collections)


def test_an_author_sets_the_title_names_colours_and_limits():
    choices = {"names": {"a": "Ours"}, "colors": {"b": "teal"}, "xlim": (1, 12), "ylim": (0.1, 0.9)}
    figure = plot_plane(make_result(["a", "b"]), protocol="held-out", title="Costs $1 or $2", **choices)
    assert_tidy(figure)
    (ax,) = figure.axes
    assert (ax.get_title(), ax.title.get_parse_math()) == ("Costs $1 or $2", False)
    assert (ax.get_xlim(), ax.get_ylim()) == ((1, 12), (0.1, 0.9))
    assert legend_texts(ax.get_legend())[1].startswith("2. Ours: ")
    assert line(ax, "b").get_color() == to_hex("teal")
    assert all(one.get_clip_on() for one in ax.lines if one.get_xydata()[:, 0].max() > 12)


def test_array_input_is_not_titled_data_and_two_planes_share_a_title():
    unnamed = make_result(name="data")
    assert plot_plane(unnamed, protocol="paper").axes[0].get_title().startswith("Paper protocol\n")
    assert plot_plane(unnamed, title="Reviews").get_suptitle() == "Reviews"
    grid = plot_planes([unnamed, unnamed], titles=["Before", "After"])
    assert [ax.get_title().split("\n")[0] for ax in grid.axes] == ["Before", "After"]


def test_a_title_set_afterwards_replaces_ours_and_is_not_clipped():
    figure = plot_plane(make_result(), protocol="held-out")
    figure.axes[0].set_title("A title of the author's own, and longer than the figure is wide")
    assert_tidy(figure)


def test_the_font_is_that_of_matplotlibs_settings():
    with matplotlib.rc_context({"font.family": "serif"}):
        figure = plot_plane(make_result())
        figure.draw_without_rendering()
    assert {text.get_fontname() for text in figure.findobj(Text) if text.get_text()} == {"DejaVu Serif"}


def test_names_stay_text_and_long_ones_are_wrapped():
    long = "sentence-transformers/all-MiniLM-L6-v2 with product quantisation"
    names = [*AWKWARD[1:], r"$\bad$", long, "start" + "x" * 5000 + "end"]
    figure = plot_plane(make_result(names, name=r"$\frac$" * 12))
    assert_tidy(figure)
    legend = figure.axes[1].get_legend()
    assert not any(text.get_parse_math() for text in legend.get_texts())
    endless, *others = (entry[3:].split(":")[0] for entry in legend_texts(legend)[:7])
    assert others == [long, r"$\bad$", *AWKWARD[:0:-1]]
    assert endless.startswith("start")
    assert endless.endswith("end")
    assert figure.axes[1].get_title().replace("\n", "").startswith(r"$\frac$" * 12)


@pytest.mark.slow
def test_a_pdf_holds_no_type_3_font_for_chinese_either():
    if _suppliers(_fallback_families(), set("垃圾"))[1]:
        pytest.skip("no Chinese font is installed")
    figure = plot_plane(make_result(name="垃圾"), protocol="paper")
    figure.savefig(file := io.BytesIO(), format="pdf")  # matplotlib would warn of a missing glyph
    assert "垃圾" in figure.axes[0].get_title()
    assert b"/FontFile2" in file.getvalue()
    assert b"/Type3" not in file.getvalue()
    assert b"CJK" not in file.getvalue()  # matplotlib would embed its PostScript outlines as if TrueType


def test_a_pdf_of_several_pages_keeps_matplotlibs_own_setting():
    figure, files = plot_plane(make_result(), protocol="paper"), [io.BytesIO(), io.BytesIO()]
    figure.set_layout_engine(None)
    for save, file in zip([type(figure).savefig, Figure.savefig], files, strict=True):
        with PdfPages(file, metadata={"CreationDate": None}) as pages:
            save(figure, pages, format="pdf")
    assert files[0].getvalue() == files[1].getvalue()  # or text and fonts would be encoded differently


def test_layers_run_in_order_of_time_and_are_coloured_by_step():
    low = np.array([[7, 8, 8.5], [2, 4, 1.5]])
    figure = plot_plane(layer_result("kde", complexity_low=low, boundary=curve([0, 2], [0, 0.96])))
    assert_tidy(figure)
    ax, bar = figure.axes
    assert line(ax, "$narrow$").get_xydata().tolist() == [[3, 0.1], [5, 0.5], [2, 0.9]]
    (bounds,) = (one for one in ax.collections if one.get_label() == "$narrow$, bounds")
    assert [list(bar[:, 0]) for bar in bounds.get_segments()] == [[2, 3], [4, 5], [1.5, 2]]
    assert line(ax, "IB boundary").get_ydata()[-1] == 0.96
    assert any(list(one.get_xdata()) == [10, 10] for one in ax.lines)  # log2 of 1,024 samples
    assert (bar.get_ylabel(), [text.get_text() for text in bar.get_yticklabels()]) == (
        "Step",
        ["0", "10", "1,000"],
    )
    scale = bar.collections[-1].to_rgba(bar.get_yticks())
    markers = [one for one in ax.collections if len(one.get_offsets()) == 3]
    assert [one.get_facecolors() for one in markers] == [pytest.approx(scale)] * 2


def test_one_step_of_one_layer_is_drawn():
    one = {"layers": ["a"], "steps": [5], "complexity": np.zeros((1, 1)), "relevance": np.zeros((1, 1))}
    assert_tidy(plot_plane(layer_result(**one)))


def test_estimators_of_layers_stand_side_by_side():
    figure = plot_planes([layer_result(), layer_result("held-out")], schemes="wide")
    assert_tidy(figure)
    assert [ax.get_title() for ax in figure.axes if ax.get_title()] == [
        "Binned estimator",
        "Held-out estimator",
    ]
    assert len(figure.axes) == 3  # with one colour bar
    assert "$narrow$" not in legend_texts(figure.legends[0])


def test_a_missing_font_gives_one_message_that_names_the_remedy(monkeypatch):
    monkeypatch.setattr("ibplane.reporting.figures._lettering._fallback_families", list)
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
    assert [ax.get_title() for ax in figure.axes][2:] == ["one 2", "toy 2 (subset)", "one 3"]
    assert len({line(ax, "c").get_color() for ax in figure.axes}) == 1
    assert line(figure.axes[1], "a").get_color() != line(figure.axes[1], "c").get_color()
    assert figure.axes[1].get_title() == "toy (subset)"
    assert legend_texts(figure.legends[0])[:3] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r: plot_plane(r, protocol="test"), ValueError, "choose paper or held-out"),
        (lambda r: plot_plane(r, schemes=["bpe"]), ValueError, "'bpe'; choose from lzw-dpm"),
        (lambda r: plot_plane(r, schemes=[]), ValueError, "no scheme"),
        (lambda r: plot_plane(3), TypeError, "load_result"),
        (lambda r: plot_plane(r, ax="left"), TypeError, "Axes"),
        (lambda r: plot_plane(r, x="stored-bits"), ValueError, "holds no stored bits"),
        (lambda r: plot_plane(r, x="size"), ValueError, "stored-bytes or depth, not 'size'"),
        (lambda r: plot_plane(r, xscale="ln"), ValueError, "log or linear"),
        (lambda r: plot_plane(r, xlim=(4, 4)), ValueError, "the lower first"),
        (lambda r: plot_plane(r, xlim=(0, 1e308)), ValueError, "within"),
        (lambda r: plot_plane(r, ylim=(0, np.nan)), ValueError, "finite"),
        (lambda r: plot_plane(r, names={"lzw": "LZW"}), ValueError, "'lzw'; choose from lzw-dpm"),
        (lambda r: plot_plane(r, names=["LZW"]), TypeError, "must be a dict"),
        (lambda r: plot_plane(r, colors={"lzw-dpm": "bleu"}), ValueError, "not a colour"),
        (lambda r: plot_plane(layer_result(), x="stored-bits"), ValueError, "layers have no stored bits"),
        (lambda r: plot_planes([r, r], titles=["one"]), ValueError, "each of the 2"),
        (lambda r: plot_planes([r, layer_result()]), ValueError, "draw them apart"),
        (lambda r: plot_plane(r, style="journal"), ValueError, "default or paper"),
        (lambda r: plot_plane(r, width=0), ValueError, "inches, not 0"),
        (lambda r: plot_plane(r, width=2, font_size=40), ValueError, "no room"),
        (lambda r: plot_plane(r, font_size=np.nan), ValueError, "points, not nan"),
        (lambda r: plot_plane(r, highlight="mine"), ValueError, "'mine'; choose from lzw-dpm"),
        (lambda r: plot_plane(r, title=r"$\nothing$", math=True), ValueError, "cannot typeset"),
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
