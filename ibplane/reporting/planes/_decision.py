"""Which scheme and size to use, and the command that fits it."""

from typing import Any

from rich import filesize

from ibplane._options import Options
from ibplane._samples import kind_named
from ibplane.analysis import FEWEST_BYTES, NEAREST, Plane, Recommendation, Result, headline, packed_bytes
from ibplane.reporting._commands import call, command_line
from ibplane.reporting._page import Block, Command
from ibplane.reporting._wording import bits, measure_of, percent, share, shortened, stored_bytes
from ibplane.reporting.tables._table import Table

_NEEDS = {
    "smallest": "least complex",
    "label-free": "reads no labels",
    FEWEST_BYTES: "fewest bytes",
    NEAREST: "nearest to the whole vector",
}
_LISTED_RECALLS = 4


def code_name(choice: Recommendation) -> str:
    return f"{choice.scheme} at size {choice.size:,}"


def _of_choice(plane: Plane, choice: Recommendation, name: str) -> Any:
    """The chosen size's entry in a list of its trajectory, or None where there is no such list."""
    path = plane.schemes[choice.scheme]
    values = getattr(path, name)
    return values and values[path.sizes.index(choice.size)]


def _limits(settings: dict[str, Any]) -> str:
    """The user's limits, as words that follow "code" in a sentence."""
    limits = {"max_bytes": "bytes", "max_bits": "bits of complexity"}
    given = [f"{settings[name]:,g} {unit}" for name, unit in limits.items() if settings.get(name)]
    return f" of at most {' and '.join(given)}" if given else ""


def _verdict(result: Result, need: str, choice: Recommendation) -> str:
    plane, limits = result.planes["held-out"], _limits(result.settings)
    name, score = code_name(choice), measure_of(choice).named(choice)
    cost = (
        "" if choice.stored_bits is None else f" Each sample then takes {stored_bytes(choice.stored_bits)}."
    )
    if need in (FEWEST_BYTES, NEAREST) and plane.whole and plane.whole.relevance > 0:
        cost += f" It keeps {choice.relevance / plane.whole.relevance:.0%} of the whole vector's relevance."
    if _of_choice(plane, choice, "beats_majority") is False:
        return (
            f"The best code is {name}, but within the noise its predictions are no better than always naming "
            f"the largest class: {score}.{cost}"
        )
    if need == NEAREST:
        enough = share(result.settings.get("keep", Options.keep))
        return (
            f"Without reading labels, no code{limits} keeps {enough} of the whole vector's relevance on "
            f"validation rows. The nearest is {name}: {score}.{cost}"
        )
    return f"Use {name}: {score}.{cost}"


def _recalls(plane: Plane, choice: Recommendation) -> str | None:
    recalls = _of_choice(plane, choice, "recalls")
    if not recalls:
        return None
    lowest = sorted(recalls, key=recalls.get)[:_LISTED_RECALLS]
    which = "Recall by class" if len(lowest) == len(recalls) else f"Lowest recalls of {len(recalls)} classes"
    return f"{which}: {', '.join(f'{shortened(name, 30)} {percent(recalls[name])}' for name in lowest)}."


def row_arguments(result: Result) -> list[str]:
    had = {"split": result.dataset.get("splits"), "groups": result.dataset.get("groups")}
    return [f"{name}={name}" for name in had if had[name]]


def _fit_command(result: Result, choice: Recommendation, title: str, out: str) -> Block:
    """How to get the chosen encoder with its decoder, as they were measured."""
    path, kind = result.planes["held-out"].schemes[choice.scheme], result.dataset["kind"]
    if not path.built_in or not path.takes:
        return f"{code_name(choice)} is your own code, so there is nothing for ibplane to fit."
    embeds = path.takes != kind and result.settings.get("embed")
    names = ["embed", "embed_prefix", "repeats", "seed"] if embeds else ["repeats", "seed"]
    options = {"size": choice.size}
    for name in names:
        if result.settings.get(name) not in (None, getattr(Options, name)):
            options[name] = result.settings[name]
    if result.data_arguments is not None:
        return Command(
            title, command_line("fit", *result.data_arguments, scheme=choice.scheme, **options, out=out)
        )
    options["random_state"] = options.pop("seed", Options.seed)
    predictor = call(
        "ibplane.schemes.Predictor",
        repr(choice.scheme),
        target="number" if result.dataset.get("target") == "number" else None,
        columns_as="table" if (kind, path.takes) == ("tables", "vectors") else None,
        **options,
    )
    samples = kind_named(kind if embeds else path.takes).variable
    return Command(title, call(f"{predictor}.fit", samples, "labels", *row_arguments(result)))


def decision(result: Result) -> list[Block]:
    """The verdict, the scores to set beside it, and the command."""
    plane = result.planes["held-out"]
    measure = measure_of(plane)
    beside = (
        f"{measure.baseline} scores {measure.spelt(plane.majority)}, and the reference model on whole "
        f"samples {measure.number(plane.reference)}."
    )
    need = headline(plane)
    if need is None:
        return [
            f"Nothing is recommended: no code{_limits(result.settings)} keeps any clear label information.",
            beside,
        ]
    choice = plane.recommendations[need]
    command = _fit_command(result, choice, "To fit and save it:", "model.ibp")
    return [_verdict(result, need, choice), beside, _recalls(plane, choice), command]


def _needs_by_code(plane: Plane) -> dict[Recommendation, list[str]]:
    needs: dict[Recommendation, list[str]] = {}
    for need in sorted(plane.recommendations, key=lambda need: need != headline(plane)):
        needs.setdefault(plane.recommendations[need], []).append(need)
    return needs


def needs_table(plane: Plane) -> Table | None:
    """Needs that pick the same code share a row."""
    # Of vectors, only codes that read no labels compete for the fewest bytes.
    titles = _NEEDS if plane.columns else _NEEDS | {FEWEST_BYTES: "fewest bytes without labels"}
    records = []
    for choice, needs in _needs_by_code(plane).items():
        encoder, measure = _of_choice(plane, choice, "encoder_bytes"), measure_of(choice)
        records.append(
            {
                "need": ", ".join(titles.get(need, need) for need in needs),
                "scheme": choice.scheme,
                "size": choice.size,
                "bytes": choice.stored_bits and packed_bytes(choice.stored_bits),
                measure.name: measure.number(choice),
                "relevance": bits(choice.relevance),
                "encoder": encoder and filesize.decimal(encoder),
            }
        )
    return Table.of(records, name="recommendations").without_empty_columns() if records else None


def other_commands(result: Result) -> list[Block]:
    """One for each code but the verdict's, each saved under a name of its own."""
    others = list(_needs_by_code(result.planes["held-out"]).items())[1:]
    return [
        _fit_command(result, choice, f"To fit {code_name(choice)}:", f"model-{needs[0]}.ibp")
        for choice, needs in others
    ]
