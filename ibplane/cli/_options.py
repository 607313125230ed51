"""Options that several commands share, apart from those of the reader."""

import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import fields
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ibplane._options import Options
from ibplane.cli._console import warn

_OF_ANALYSIS = {field.name: typer.Option(**field.metadata) for field in fields(Options)}

Seed = Annotated[int, _OF_ANALYSIS["seed"]]
Repeats = Annotated[str, _OF_ANALYSIS["repeats"]]
Embed = Annotated[str | None, _OF_ANALYSIS["embed"]]
EmbedPrefix = Annotated[str | None, _OF_ANALYSIS["embed_prefix"]]
Jobs = Annotated[int, typer.Option(help="Cores to use; -1 is every core. The numbers do not depend on it.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print no progress or notes; warnings remain.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Send the tasks to this Dask scheduler instead of threads."),
]


class CheckedCommand(TyperCommand):
    """Warns of an option that takes one value and is given several, since all but the last are dropped."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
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
    """Replace a command's parameter `name` by a flag for each field of a dataclass, but for those `fixed`."""
    flags = []
    for field in sorted(fields(group), key=lambda field: field.name in _OF_ANALYSIS or not field.metadata):
        # A field without metadata is one of the analysis's in another type, or has its flag in its type.
        flag = typer.Option(**field.metadata) if field.metadata else _OF_ANALYSIS.get(field.name)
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
