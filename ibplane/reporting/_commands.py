"""The commands and calls that run an analysis again, or fit the code that it recommends."""

import inspect
import shlex

from ibplane._options import Options
from ibplane._samples import kind_named
from ibplane.analysis import Recommendation, Result, analyze
from ibplane.schemes import built_in


def _kind(result: Result) -> str:
    return result.dataset.get("kind", "texts")  # results of format 1 are all of texts


def _row_arguments(result: Result) -> list[str]:
    had = {"split": result.dataset.get("splits"), "groups": result.dataset.get("groups")}
    return [f"{name}={name}" for name in had if had[name]]


def python_call(result: Result) -> str:
    """The call of `analyze` that gives this result, with variables for the user's own data."""
    settings = {"rng" if key == "seed" else key: value for key, value in result.settings.items()}
    known = inspect.signature(analyze).parameters
    arguments = [f"{kind_named(_kind(result)).variable}, labels"]
    arguments += [f"{key}={value!r}" for key, value in settings.items() if value is not None and key in known]
    arguments += _row_arguments(result)
    arguments += ["target='number'"] if result.dataset.get("target") == "number" else []
    if any(plane.reference and plane.reference.source == "user" for plane in result.planes.values()):
        arguments.append("reference=reference")
    return "\n".join(["ibplane.analyze(", *(f"    {argument}," for argument in arguments), ")"])


def fit_command(result: Result, choice: Recommendation, out: str) -> str | None:
    """How to get the chosen encoder with its decoder, as they were measured; None for a user's own scheme."""
    if result.planes["held-out"].schemes[choice.scheme].built_in is False:
        return None
    try:
        takes = built_in(choice.scheme).takes
    except ValueError:  # in a file that does not say which schemes are built in
        return None
    settings = result.settings
    embeds = takes != _kind(result) and settings.get("embed")
    options: dict[str, object] = {"size": choice.size}
    if embeds:
        options |= {key: settings[key] for key in ("embed", "embed_prefix") if settings.get(key) is not None}
    if settings.get("repeats", Options.repeats) != Options.repeats:
        options["repeats"] = settings["repeats"]
    seed = settings.get("seed", Options.seed)
    if result.data_arguments is None:  # a call from Python
        options |= {"target": "number"} if result.dataset.get("target") == "number" else {}
        options |= {"columns_as": "table"} if (_kind(result), takes) == ("tables", "vectors") else {}
        keywords = ", ".join(f"{key}={value!r}" for key, value in {**options, "random_state": seed}.items())
        data = [kind_named(_kind(result) if embeds else takes).variable, "labels", *_row_arguments(result)]
        return f"ibplane.schemes.Predictor({choice.scheme!r}, {keywords}).fit({', '.join(data)})"
    words = ["ibplane", "fit", *result.data_arguments]
    for key, value in {"scheme": choice.scheme, **options, "seed": seed, "out": out}.items():
        words += [f"--{key.replace('_', '-')}", str(value)]
    return shlex.join(words)
