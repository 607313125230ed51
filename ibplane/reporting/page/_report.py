"""A page as HTML: report.html, which is one file that needs no network, and what a notebook shows."""

import base64
import functools
import hashlib
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from ibplane.reporting._page import Page, Plot, present
from ibplane.reporting._wording import file_stem, one_line
from ibplane.reporting.tables._cells import Bar, Bold
from ibplane.reporting.tables._table import Table

if TYPE_CHECKING:
    import jinja2

# Each script uses those before it.
_SCRIPTS = ("dom", "frame", "chart", "legend", "reading", "export", "explorer", "tables")


def _views(plot: Plot) -> list[dict[str, Any]]:
    """The chart by each x axis that it has."""
    from ibplane.reporting.figures._choices import styled
    from ibplane.reporting.page._chart_json import chart_json

    return [chart_json(styled([plot.chart(x)])[0]) for x in plot.axes]


def _bar_range(table: Table) -> tuple[float, float]:
    ends = [end for row in table.rows for cell in row if isinstance(cell, Bar) for end in cell.interval]
    return min([0, *ends]), max([0.01, *ends])


@functools.cache
def template(name: str) -> "jinja2.Template":
    import jinja2  # slow to import, and printing does not need it

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ibplane.reporting", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # Optimising takes longer than the one rendering that it would speed up.
    )
    environment.filters.update(
        one_line=one_line,
        views=_views,
        bar_range=_bar_range,
        csv_as_shown=Table.to_csv,  # a table of scores would give other columns
    )
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template(name)


def report(page: Page, svg: bytes | None) -> str:
    """`svg` is shown where scripts do not run, and for a page that has no plots of its own."""
    folder = files("ibplane.reporting") / "page"
    parts = ((folder / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    script = "\n".join(['"use strict";', *parts])
    return template("report.html").render(
        page=page,
        stem=file_stem(page.title),
        picture=svg and base64.b64encode(svg).decode(),
        style=(folder / "report.css").read_text(encoding="utf-8"),
        script=script,
        # The page's policy lets this one script run, and loads nothing.
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def notebook_html(result: object) -> str:
    """The first screen, with no script or style of its own."""
    return template("notebook.html").render(page=present(result))
