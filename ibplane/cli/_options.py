"""Options that several commands share, apart from those of the reader."""

import functools
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import fields
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ibplane._options import Options
from ibplane.cli._console import warn
from ibplane.cli._help import grouped

_ANALYSIS_FLAGS = {field.name: typer.Option(**field.metadata) for field in fields(Options)}

Data = Annotated[str, typer.Argument(metavar="DATA", help="A file, a folder or the name of a dataset.")]
Seed = Annotated[int, _ANALYSIS_FLAGS["seed"]]
Repeats = Annotated[str, _ANALYSIS_FLAGS["repeats"]]
Embed = Annotated[str | None, _ANALYSIS_FLAGS["embed"]]
EmbedPrefix = Annotated[str | None, _ANALYSIS_FLAGS["embed_prefix"]]
Jobs = Annotated[
    int, typer.Option(metavar="N", help="Cores to use; -1 is every core. The results do not depend on it.")
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print no progress or notes; warnings remain.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on the Dask cluster whose scheduler has this address."),
]


def as_flags(options: Mapping[str, Any]) -> list[str]:
    """The words of a command line that give these options. Those that are None are left out."""
    words = []
    for name, given in options.items():
        flag = name.replace("_", "-")
        if isinstance(given, bool):
            words.append(f"--{flag}" if given else f"--no-{flag}")
        elif given is not None:
            for value in given if isinstance(given, list) else [given]:
                words += [f"--{flag}", str(value)]
    return words


class CheckedCommand(TyperCommand):
    """A command whose help is grouped, and which warns of an option that is given twice."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params = grouped(self.params)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of an option that takes one value, the parser would silently drop all values but the last."""
        occurrences: list[Any] = self.make_parser(ctx).parse_args(list(args))[2]
        for flag, count in Counter(occurrences).items():
            plain_switch = getattr(flag, "is_flag", False) and not flag.secondary_opts
            if count > 1 and not flag.multiple and not plain_switch:
                name = "/".join([flag.opts[0], *flag.secondary_opts])
                warn(
                    f"{name} is given {count} times, but takes one value, so only the last is used; give it "
                    "once"
                )
        return super().parse_args(ctx, args)


def with_options(
    name: str, group: type, **fixed: Any
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Replace a command's parameter `name` by a flag for each field of the dataclass `group`.

    The command is then called with an instance of `group`. Fields in `fixed` get that value, and no flag.
    """
    flags = []
    for field in sorted(fields(group), key=lambda field: field.name in _ANALYSIS_FLAGS or not field.metadata):
        # A field without metadata either overrides one of `Options`, or declares its flag in its annotation.
        flag = typer.Option(**field.metadata) if field.metadata else _ANALYSIS_FLAGS.get(field.name)
        kind: Any = Annotated[field.type, flag] if flag else field.type
        if field.name not in fixed:
            flags.append(
                Parameter(field.name, Parameter.KEYWORD_ONLY, default=field.default, annotation=kind)
            )

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            options = {flag.name: given.pop(flag.name) for flag in flags}
            command(**{name: group(**options, **fixed)}, **given)

        own = [one for one in signature(command).parameters.values() if one.name != name]
        run.__signature__ = Signature(own + flags)  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in own + flags}
        return run

    return decorate
