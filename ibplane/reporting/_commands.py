"""How to make a result again, and what its numbers depend on."""

import shlex
from collections.abc import Mapping
from typing import Any

from ibplane.reporting._page import Command, Section


def _spelt(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {text}" for name, text in facts_of(value).items())
    if isinstance(value, list):
        return ", ".join(map(_spelt, value))
    return f"{value:,.6g}" if isinstance(value, float) else str(value)


def facts_of(values: Mapping[str, Any]) -> dict[str, str]:
    """The entries that have a value, in words."""
    known = {name: value for name, value in values.items() if value not in (None, "", [], {})}
    return {name.replace("_", " "): _spelt(value) for name, value in known.items()}


def call(function: str, *arguments: str, **keywords: object) -> str:
    """A line of Python, without the keywords that are None."""
    given = (f"{name}={value!r}" for name, value in keywords.items() if value is not None)
    return f"{function}({', '.join([*arguments, *given])})"


def command_line(*words: str, **options: object) -> str:
    """A command of ibplane, with a flag for each option."""
    flags = (word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", str(value)))
    return shlex.join(["ibplane", *words, *flags])


def rerun_section(result: Any, python: str) -> Section:
    """`python` is the call that gives the result, for one that no command made."""
    depends_on = {
        "SHA-256": result.dataset.get("sha256"),
        "settings": result.settings,
        "versions": result.versions,
    }
    return Section("To run it again", [Command("", result.command or python), facts_of(depends_on)])
