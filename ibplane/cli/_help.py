"""The layout of `--help`: the same groups of options in every command, with the common options first."""

from typing import Any

# An option that is in no group comes first, under the plain heading "Options".
GROUPS = {
    "What to recommend": "--keep --max-bytes --max-bits --corpus-size",
    "Embedding texts": "--embed --embed-prefix --query-prefix",
    "Changes to the model": "--atoms --level --selection --segments",
    "Appearance": (
        "--style --width --font --font-size --title --name --math --color --highlight --xscale --xlim --ylim "
        "--columns --join-layers"
    ),
    "Columns of DATA (guessed unless given)": (
        "--text-column --label-column --group-column --time-column --split-column --vector-column "
        "--drop-column --keep-column --columns-as --document-ids --query-ids"
    ),
    "Labels and rows of DATA": "--target --positive --merge-labels --no-label --labels --test --sample",
    "How to measure": "--sizes --seeds --folds --repeats --budget --metric --rescore",
    "Your own codes and model": "--codes --codes-as --reference",
    "The paper protocol": "--bandwidth --correction",
    "File format of DATA (guessed unless given)": (
        "--format --encoding --separator --decimal --header --quotes --skip-rows --sheet"
    ),
    "What to show": "--details --quote-rows",
    "Running": "--seed --jobs --scheduler --quiet",
}
_HEADINGS = {flag: heading for heading, flags in GROUPS.items() for flag in flags.split()}


def grouped(parameters: list[Any]) -> list[Any]:
    """A command's parameters in the order of `GROUPS`, each with its heading set."""
    places = {flag: place for place, flag in enumerate(_HEADINGS)}
    for parameter in parameters:
        parameter.rich_help_panel = _HEADINGS.get(parameter.opts[0])
    return sorted(parameters, key=lambda parameter: places.get(parameter.opts[0], -1))
