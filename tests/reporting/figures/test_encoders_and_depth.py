"""A boundary with a caller's encoders, and a network's relevance by depth."""

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text

from ibplane import ib_boundary, plot_plane
from ibplane.boundary import gaussian_boundary
from ibplane.reporting import save_plane
from tests.reporting.results import layer_result

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

# X is two fair bits, and Y is the first of them.
CURVE = ib_boundary([[1, 0], [1, 0], [0, 1], [0, 1]])
ENCODERS = {"first": [0, 0, 1, 1], "$second$": [0, 1, 0, 1], "both": np.eye(4)}


def texts(figure):
    return [one.get_text().replace("\\", "") for one in figure.findobj(Text)]


def markers(figure):
    """The colour and the points of each set of markers."""
    lines = [line for line in figure.axes[0].lines if line.get_marker() not in ("None", "", None)]
    return [(to_hex(line.get_markerfacecolor()), line.get_xydata().round(6).tolist()) for line in lines]


@pytest.mark.parametrize("curve", [CURVE, gaussian_boundary([[1, 0.8], [0.8, 1]], 1)])
def test_a_boundary_alone_is_drawn_through_its_points(curve):
    drawn = [line.get_xydata() for line in plot_plane(curve).axes[0].lines]
    expected = np.interp(0.5, curve.complexity, curve.relevance)
    assert any(np.interp(0.5, *line.T) == pytest.approx(expected) for line in drawn if len(line))


def test_a_few_encoders_are_named_at_their_exact_points():
    figure = plot_plane(CURVE, encoders=ENCODERS, colors={"both": "red"})
    assert [points for _, points in markers(figure)] == [[[1, 1]], [[1, 0]], [[2, 1]]]
    assert markers(figure)[2][0] == "#ff0000"
    assert {*ENCODERS, "$second$: gap 1.000 bits"} <= set(texts(figure))
    assert figure.axes[0].get_xlim()[1] >= 2


def test_hundreds_are_a_cloud_from_which_the_named_stand_out():
    many = dict(enumerate(np.random.default_rng(0).dirichlet([1, 1], size=(200, 4))))
    figure = plot_plane(CURVE, encoders=many | ENCODERS, names={"first": "Ours"})
    assert sorted(len(points) for _, points in markers(figure)) == [1, 202]
    assert "Ours" in texts(figure)
    assert "both" not in texts(figure)


def test_a_bad_encoder_is_named_and_no_file_is_written(tmp_path):
    with pytest.raises(ValueError, match="cannot place encoder 'short'"):
        save_plane(CURVE, tmp_path / "plane.svg", encoders={"short": [0, 1]})
    with pytest.raises(TypeError, match="boundary of their joint"):
        plot_plane(layer_result(), encoders=ENCODERS)
    assert list(tmp_path.iterdir()) == []


def test_one_step_is_drawn_by_depth_with_its_intervals_and_colours():
    relevance = np.array([[0.6], [0.3]])
    ends = {"relevance_low": relevance - 0.05, "relevance_high": relevance + 0.1}
    result = layer_result("held-out", steps=[0], complexity=np.array([[9], [3]]), relevance=relevance, **ends)
    figure = plot_plane(result, colors={"$narrow$": "red"})
    (ax,) = figure.axes  # and so no colour bar
    assert [label.get_text().replace("\\", "") for label in ax.get_xticklabels()] == result.layers
    assert [points for _, points in markers(figure)] == [[[1, 0.6]], [[2, 0.3]]]
    assert markers(figure)[1][0] == "#ff0000" != markers(figure)[0][0]
    assert [[1, 0.55], [1, 0.7]] in [line.get_xydata()[:2].round(6).tolist() for line in ax.lines]


def test_several_steps_are_drawn_by_depth_at_the_last_if_asked():
    figure = plot_plane(layer_result(), x="depth")
    assert [points for _, points in markers(figure)] == [[[1, 0.95]], [[2, 0.9]]]
    assert "step 1,000" in figure.axes[0].get_title()
