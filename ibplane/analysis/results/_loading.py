"""Opening a result file of any kind."""

from os import PathLike
from typing import Any

from ibplane.analysis.results._checks import check_numbers
from ibplane.analysis.results._file import FORMAT, RESULT_KINDS, read_content, structured
from ibplane.analysis.results._upgrade import kind_of_old_file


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
    old = content["format"] < FORMAT
    name = kind_of_old_file(content) if old else str(content.get("kind"))
    if name not in RESULT_KINDS:
        raise ValueError(f"{path} holds a result of the unknown kind {name!r:.40}; upgrade ibplane")
    try:
        check_numbers(content)
        if old:
            structured(content, RESULT_KINDS[name])  # so that the upgrade can rely on the fields' types
            RESULT_KINDS[name].upgrade(content)
        result = structured(content, RESULT_KINDS[name])
        for rule, holds in result.rules():
            if not holds:
                raise ValueError(f"it breaks the rule that {rule}")
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {error}; run the analysis again") from None
    return result
