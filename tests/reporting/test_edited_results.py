"""A result file with any one edit is refused with a message, or else every reader of it works."""

import copy
import json
import random
from pathlib import Path

import pytest

from ibplane import Result, load_result
from ibplane.reporting import overview, plot_plane, present, summary
from ibplane.reporting.page._report import report

TESTS = Path(__file__).parents[1]
FILES = [
    "analysis/results/result-format-1.json",
    "analysis/results/result-format-2.json",
    "analysis/results/result-format-3.json",
    "released/ac55056/result-of-vectors.json",
    "analysis/layers/layers-format-2.json",
    "analysis/search/search-format-2.json",
]
DELETE, RENAME, REPEAT = object(), object(), object()
VALUES = [
    None,
    True,
    "x",
    "",
    0,
    -1,
    99,
    0.5,
    -1e14,
    1e14,
    1e308,
    1e-308,
    10**400,
    float("nan"),
    [],
    [1],
    ["x"],
    {},
    {"x": 1},
]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def places(content, trail=()):
    """Of a list, only the first and last entries."""
    keys = content if isinstance(content, dict) else sorted({0, len(content) - 1}) if content else ()
    for key in keys:
        yield (*trail, key)
        if isinstance(content[key], dict | list):
            yield from places(content[key], (*trail, key))


def edits(name):
    content = json.loads((TESTS / name).read_bytes())
    if "planes" in content and content["format"] > 1:
        content["settings"] |= {"keep": 0.99, "max_bytes": 4.0}
    return content, [
        (place, value) for place in places(content) for value in [DELETE, RENAME, REPEAT, *VALUES]
    ]


def edited(content, place, value):
    parent = content = copy.deepcopy(content)
    *trail, key = place
    for step in trail:
        parent = parent[step]
    if value is DELETE:
        del parent[key]
    elif value is RENAME or value is REPEAT:
        entry = parent.pop(key) if value is RENAME else parent[key]
        parent.append(entry) if isinstance(parent, list) else parent.update(other=entry)
    else:
        parent[key] = value
    return content


def opens_and_works(content, file, draw):
    file.write_text(json.dumps(content))
    try:
        result = load_result(file)
    except ValueError as error:
        assert str(file) in str(error)  # noqa: PT017  either outcome is right
        return False
    assert all([repr(result), summary(result), result._repr_html_(), report(present(result), None)])
    result.save(file)
    if isinstance(result, Result):
        assert overview([result])
        paths = result.planes["held-out"].schemes.values() if "held-out" in result.planes else ()
        if any(path.validation_relevance is not None for path in paths):
            result.recommend()
    if draw:
        plot_plane(result).draw_without_rendering()
    return True


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("count", "draw"), [(70, False), pytest.param(6, True, marks=pytest.mark.slow)])
def test_no_single_edit_ends_in_a_traceback(tmp_path, name, count, draw):
    content, every = edits(name)
    assert opens_and_works(content, tmp_path / "result.json", draw=False)
    chosen = random.Random(count).sample(every, count)
    opened = [opens_and_works(edited(content, *edit), tmp_path / "result.json", draw) for edit in chosen]
    assert not all(opened)
