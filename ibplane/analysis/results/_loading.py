"""Opening a result file of any kind."""

import contextlib
from os import PathLike
from typing import Any

from ibplane.analysis.results._checks import check_layers, check_numbers, check_result
from ibplane.analysis.results._file import FORMAT, RESULT_KINDS, read_content, structured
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
    try:
        check_numbers(content)
        if content["format"] < 3:  # these did not say their kind
            content["kind"] = "layers" if "layers" in content else "search" if "limit" in content else "plane"
        if content.get("kind") == "search" and "search" not in RESULT_KINDS:
            return check_search(structured(content, SearchResult))
        if (kind := RESULT_KINDS.get(str(content.get("kind")))) is None:
            raise ValueError(f"its kind is none of {', '.join(RESULT_KINDS)}")
        with contextlib.suppress(KeyError, TypeError):  # format 1 did not name the reference
            if (reference := content["planes"]["held-out"]["reference"])["source"] == "user":
                reference.setdefault("name", "your own")
        if content["format"] < FORMAT:
            kind.upgrade(content)
        result = structured(content, kind)
        {Result: check_result, LayerResult: check_layers}.get(kind, kind.check)(result)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {error}; run the analysis again") from None
    return result
