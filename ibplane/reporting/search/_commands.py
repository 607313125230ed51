"""How to get a code of a search: an engine's setting, or the commands that fit an encoder."""

from ibplane.analysis import SearchResult
from ibplane.reporting._commands import call, command_line
from ibplane.reporting._page import Command

# The settings that are arguments of `analyze_search`, apart from the seed.
_ARGUMENTS = (
    *("schemes", "sizes", "engine", "metric", "rescore", "keep", "max_bytes", "corpus_size"),
    *("embed", "embed_prefix", "query_prefix"),
)


def take_away(result: SearchResult, scheme: str, size: int, *, rescored: bool = False) -> Command | None:
    """With `rescored`, an engine's setting rescores as many candidates as the code needs."""
    curve, settings = result.schemes[scheme], result.settings
    if engine_settings := curve.rescored_setting if rescored else curve.setting:
        return Command(f"For {scheme.partition(':')[0]}:", engine_settings[curve.sizes.index(size)])
    if not curve.built_in:
        return None
    options = {} if curve.size_unit == "code" else {"size": size}
    embeds = "embed_prefix" in settings  # only if the documents themselves were embedded
    if embeds:
        options["embed"] = settings["embed"]
        if not settings.get("usual_prefix", not settings["embed_prefix"]):
            options["embed_prefix"] = settings["embed_prefix"]
    normalized = result.dataset["normalized"]
    if result.data_arguments is None:  # a call from Python
        samples = "texts" if embeds else "vectors"
        encoder = call("ibplane.schemes.Encoder", repr(scheme), **options, normalize=normalized or None)
        metric = None if result.dataset["unit_length"] else settings["metric"]
        search = call("encoder.search", f"encoder.pack({samples})", "queries", metric=metric)
        return Command(
            "To fit it and search:", f"encoder = {encoder}.fit({samples})\nscores, rows = {search}"
        )
    data, file = result.data_arguments, "encoder.ibp"
    fit = command_line("fit", *data, scheme=scheme, **options)
    fit += f" {'--normalize' if normalized else '--no-decoder'} --out {file}"
    encode = command_line("encode", file, *data, "--packed", out="codes.npy")
    return Command("To fit it and compress the documents:", f"{fit}\n{encode}")


def point_commands(result: SearchResult) -> dict[str, list[str]]:
    """For each scheme, what gives each of its points."""
    commands = {}
    for name, curve in result.schemes.items():
        found = [take_away(result, name, size) for size in curve.sizes]
        commands[name] = [one.line if one else "" for one in found]
    return commands


def search_call(result: SearchResult) -> str:
    """The call of `analyze_search` that gives this result, with variables for the user's own data."""
    given = {"queries": "queries_given", "judgments": "judgments"}
    data = [name for name, count in given.items() if result.dataset[count]]
    data += [f"{name}={name}" for name in result.dataset.get("ids_given", ())]
    keywords = {name: result.settings.get(name) for name in _ARGUMENTS}
    return call("ibplane.analyze_search", "vectors", *data, **keywords, rng=result.settings.get("seed"))
