"""A page as text: its first screen, or all of it."""

import re
from collections.abc import Iterable, Sequence

from ibplane._columns import SCREEN_LINES, WIDTH, aligned, wrapped
from ibplane.reporting._page import Block, Command, Page, Section, present
from ibplane.reporting._wording import one_line
from ibplane.reporting.tables._table import Table

# A word of a command, with its quoted parts whole. An option stays on one line with its value.
_WORD = re.compile(r"""(?:--[\w-]+ (?!-))?(?:'[^']*'|"[^"]*"|\S)+""")
_LISTED_ITEMS = 20  # A longer list is cut in a terminal, and is whole in the report.

Lines = list[str]


def _command_lines(line: str) -> Lines:
    """Broken only between words, and so that a shell still reads one command."""
    if len(line) <= WIDTH - 2:
        return [f"  {line}"]
    first, *words = _WORD.findall(line)
    lines, continued = [f"  {first}"], " \\" if first == "ibplane" else ""
    for word in words:
        if len(lines[-1]) + len(word) + 1 > WIDTH - 2:
            lines[-1] += continued
            lines.append("   ")
        lines[-1] += f" {word}"
    return lines


def _lines(block: Block) -> Lines:
    match block:
        case str():
            return wrapped(one_line(block))
        case list():
            more = [f"report.html has {len(block) - _LISTED_ITEMS:,} more."] if block[_LISTED_ITEMS:] else []
            return [
                line for item in block[:_LISTED_ITEMS] + more for line in wrapped(one_line(item), "  ", 6)
            ]
        case dict():
            pairs = aligned([one_line(name), one_line(value)] for name, value in block.items())
            return [line for pair in pairs for line in wrapped(pair, "  ", 6)]
        case Command():
            commands = (_command_lines(one_line(line)) for line in block.line.split("\n"))
            return _lines(block.title) + [line for lines in commands for line in lines]
        case Table():
            return str(block).split("\n")
    return []  # links and inner sections, which only the report has


def _joined(blocks: Iterable[Block]) -> Lines:
    """A table stands apart from what is around it."""
    lines: Lines = []
    for block in filter(None, blocks):
        lines += ["", *_lines(block), ""] if isinstance(block, Table) else _lines(block)
    return lines


def _fitting(parts: Sequence[Lines], room: int, mark: str) -> Lines:
    """The parts that fit whole, or else the start of the first. `mark` then says that there is more."""
    lines = [line for part in parts for line in part]
    if len(lines) <= room:
        return lines
    taken: Lines = []
    for part in parts:
        if len(taken) + len(part) >= room:
            break
        taken += part
    return [*(taken or lines[: max(room - 1, 1)]), mark]


def _text(lines: Lines) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")


def _warning_parts(page: Page) -> list[Lines]:
    return [wrapped(f"warning: {one_line(text)}", hanging=2) for text in page.warnings]


def first_screen(page: Page, room: int = SCREEN_LINES, rest: str = "--details") -> tuple[str, str]:
    """The text and the warnings, in `room` lines together. `rest` names what prints all that is left out."""
    more = f"({rest} prints more.)"
    head = _fitting([_lines(line) for line in [f"{page.title}: {page.read}", *page.notes]], room // 5, more)
    head += ["", *_fitting([_lines(block) for block in page.answer if block], room // 2, more), ""]
    first, *others = [_lines(block) for block in page.evidence if block] or [[]]
    room -= len(head)
    # Warnings take what the first table leaves, and up to half of the room in any case.
    warned = _fitting(
        _warning_parts(page), max(room - len(first), room // 2), f"warning: {rest} prints more warnings."
    )
    room -= len(warned)
    shown = _fitting([first], room, more)
    for lines in others:
        if len(shown) + len(lines) < room:
            shown += ["", *lines]
    return _text(head + shown), "\n".join(warned)


def whole_page(page: Page) -> tuple[str, str]:
    """The text and the warnings."""
    lines = [
        *_joined([f"{page.title}: {page.read}", *page.notes]),
        "",
        *_joined([*page.answer, *page.evidence]),
    ]
    for section in [*page.details, Section("Terms", [dict(page.terms)])]:
        if body := _joined(section.blocks):
            lines += ["", f"== {_text(_lines(section.title))}", *body]
    return _text(lines), "\n".join(line for part in _warning_parts(page) for line in part)


def prompt_text(result: object) -> str:
    """What `print(result)` shows."""
    return "\n".join(filter(None, first_screen(present(result), rest="ibplane.reporting.summary")))


def summary(result: object) -> str:
    """All that `--details` prints of a result. `print(result)` shows only the first screen of it.

    Parameters
    ----------
    result
        From `compare`, `analyze`, `analyze_layers`, `analyze_search` or `load_result`.

    Returns
    -------
    str
        The answer, the ranking, the details and the terms, and then the warnings.

    Examples
    --------
    >>> import ibplane
    >>> corpus = ibplane.datasets.make_demo(200)
    >>> result = ibplane.analyze(corpus, schemes="words-chi2", protocol="held-out", sizes=[4], folds=2)
    >>> "Held-out protocol" in summary(result)
    True
    """
    return "\n\n".join(filter(None, whole_page(present(result))))
