"""Opening a result file of any kind."""

import contextlib
from os import PathLike
from typing import Any

from ibplane.analysis.results._checks import check_layers, check_numbers, check_result
from ibplane.analysis.results._file import read_content, structured
from ibplane.analysis.results._layer_result import LayerResult
from ibplane.analysis.results._result import Result
from ibplane.analysis.search._checks import check_search
from ibplane.analysis.search._result import SearchResult


def load_result(path: str | PathLike[str]) -> Any:
    """Read a result file that this or an earlier release wrote.

    Parameters
    ----------
    path
        A file that `save`, `ibplane analyze`, `ibplane compare` or `ibplane search` wrote.

    Returns
    -------
    Result, LayerResult or SearchResult
        Whichever was saved.

    Examples
    --------
    >>> import ibplane, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ibplane.analyze(ibplane.datasets.make_demo(60), sizes=[4]).save(f"{folder}/result.json")
    ...     load_result(f"{folder}/result.json").dataset["rows"]
    60
    """
    content = read_content(path)
    with contextlib.suppress(KeyError, TypeError):  # format 1 did not name the reference
        if (reference := content["planes"]["held-out"]["reference"])["source"] == "user":
            reference.setdefault("name", "your own")
    try:
        check_numbers(content)
        if "layers" in content:
            return check_layers(structured(content, LayerResult))
        if "limit" in content:
            return check_search(structured(content, SearchResult))
        return check_result(structured(content, Result))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {error}; run the analysis again") from None
