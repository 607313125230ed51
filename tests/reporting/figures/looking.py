"""Reading a drawn figure."""

import itertools

import numpy as np
from matplotlib.text import Text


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
    return [text.get_text().replace("-\n", "-").replace("\n", " ") for text in legend.get_texts()]


def tick_labels(ax):
    """Those that are in view."""
    for axis in ax.xaxis, ax.yaxis:
        low, high = axis.get_view_interval()
        for tick in axis.get_major_ticks(len(axis.get_majorticklocs())):
            if low <= tick.get_loc() <= high:
                yield from (label for label in (tick.label1, tick.label2) if label.get_visible())


def shown_texts(figure):
    figure.draw_without_rendering()
    texts = list(figure.texts)
    for ax in figure.axes:
        texts += [*ax.texts, ax.title, ax.xaxis.label, ax.yaxis.label, *tick_labels(ax)]
    for legend in filter(None, [*figure.legends, *(ax.get_legend() for ax in figure.axes)]):
        texts += legend.get_texts()
    return [text for text in texts if text.get_visible() and text.get_text()]


def assert_tidy(figure):
    """No text overlaps another or leaves the figure."""
    boxes = [(text.get_text(), Text.get_window_extent(text)) for text in shown_texts(figure)]
    pairs = itertools.combinations(boxes, 2)
    assert [(one, other) for (one, box), (other, rival) in pairs if box.overlaps(rival)] == []
    assert [text for text, box in boxes if not all(figure.bbox.contains(*at) for at in box.corners())] == []
