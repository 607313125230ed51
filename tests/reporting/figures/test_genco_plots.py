import matplotlib.pyplot as plt
import numpy as np
import pytest

from ibplane.reporting import plot_combined_mutuality, plot_confusion, plot_mutuality

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def cells(ax):
    return {text.get_position()[::-1]: text.get_text() for text in ax.texts}


def test_confusion_has_true_classes_in_rows_and_is_coloured_by_their_shares():
    figure = plot_confusion([[3000, 1000], [0, 0]], [r"$\bad$", "_x"])
    figure.draw_without_rendering()
    ax = figure.axes[0]
    assert cells(ax) == {(0, 0): "3,000", (0, 1): "1,000", (1, 0): "0", (1, 1): "0"}
    assert ax.collections[0].get_array().tolist() == [[0.75, 0.25], [0, 0]]
    assert [text.get_text() for text in ax.get_yticklabels()] == [r"$\bad$", "_x"]
    assert (ax.get_ylabel(), ax.yaxis_inverted()) == ("True class", True)


def test_many_classes_show_colour_alone():
    ax = plot_confusion(np.eye(100), range(100)).axes[0]
    assert not ax.texts
    assert len(ax.get_xticks()) == 20


def test_mutuality_is_centred_on_independence_without_the_diagonal():
    figure, ax = plt.subplots()
    assert plot_mutuality([[900, 4], [0.5, 900]], ["a", "b"], ax=ax) is figure
    assert cells(ax) == {(0, 1): "4.0", (1, 0): "0.50"}
    assert ax.collections[0].norm([0.25, 1, 4]).tolist() == pytest.approx([0, 0.5, 1])


def test_one_segment_has_no_pairs():
    figure = plot_mutuality([[3]], ["a"])
    figure.draw_without_rendering()
    assert not figure.axes[0].texts


def test_combined_mutuality_bars_run_from_one():
    ax = plot_combined_mutuality([0.5, 3], ["a", "b"]).axes[0]
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [(1, -0.5), (1, 2)]


@pytest.mark.parametrize(
    ("plot", "values", "message"),
    [
        (plot_confusion, [[1, 2]], r"shape \(2, 2\)"),
        (plot_confusion, [[1, -1], [1, 1]], "not negative"),
        (plot_mutuality, [[1, 0], [1, 1]], "positive"),
        (plot_combined_mutuality, [1, np.nan], "finite"),
    ],
)
def test_bad_arrays_are_refused(plot, values, message):
    with pytest.raises(ValueError, match=message):
        plot(values, ["a", "b"])
