"""Which code to search by, in words, and how to get it."""

import inspect
import shlex
from collections.abc import Iterator

from ibplane.analysis import SearchChoice, SearchResult, analyze_search, wanted_share
from ibplane.reporting._decision import Decision, TakeAway
from ibplane.reporting._wording import one_line, percent, share, sized, stored_bytes
from ibplane.reporting.search._wording import LIMIT, MEASURES, quality


def _code_name(result: SearchResult, choice: SearchChoice) -> str:
    one_size = result.schemes[choice.scheme].size_unit == "code"
    return one_line(choice.scheme) + ("" if one_size else f" at size {choice.size:,}")


def _verdict(result: SearchResult, choice: SearchChoice, keep: float | None) -> str:
    most, name = result.settings["max_bytes"], MEASURES[result.measure]
    within = "" if most is None else f" of at most {sized(int(most), 'bytes')}"
    kept = f"recall@10 is {quality(choice.recall)}"
    if result.measure == "ndcg":
        kept = f"nDCG@10 is {quality(choice.ndcg)}, which is {percent(choice.share)} of exact search's"
    rescored = f" once the best {count:,} are rescored" if (count := result.settings["rescore"]) else ""
    text = (
        f"{_code_name(result, choice)}. Each vector then takes {stored_bytes(choice.stored_bits)} instead of "
        f"{result.whole.stored_bits // 8:,}, and{rescored} {kept}."
    )
    if keep is not None and choice.share < keep:
        return (
            f"No code{within} that was tried keeps {share(keep)} of exact search's {name}. The best is {text}"
        )
    return f"Use {text}"


def _explanation(result: SearchResult, choice: SearchChoice, keep: float | None) -> Iterator[str]:
    most, name = result.settings["max_bytes"], MEASURES[result.measure]
    if keep is None:
        yield f"It is the best code tried of at most {sized(int(most), 'bytes')}."
    elif choice.share >= keep:
        yield f"It is the smallest code tried that keeps {share(keep)} of exact search's {name}."
    ends = f"{percent(choice.share_low)} to {percent(choice.share_high)}"
    yield f"The share that it keeps has a 95% interval of {ends}."
    if keep is not None and choice.share_low < keep <= choice.share:
        yield f"It was chosen on these same queries, so on new ones it may keep less than {share(keep)}."
        if sure := next((one for one in result.choices(most) if one.share_low >= keep), None):
            yield (
                f"To be safe, use {_code_name(result, sure)} ({stored_bytes(sure.stored_bits)}), the "
                f"smallest code whose whole interval is at {share(keep)} or above."
            )
    if result.settings["rescore"]:
        yield "Rescoring needs the original vectors, which can stay on disk. Their bytes are not counted."


def _comparisons(result: SearchResult, choice: SearchChoice) -> Iterator[str]:
    name = MEASURES[result.measure]
    if lead := choice.lead:
        yield (
            f"The best other scheme at no more bytes is {one_line(lead.scheme)}, in "
            f"{stored_bytes(lead.stored_bits)}. Its {name} is lower by {lead.difference:z.3f} "
            f"(paired 95% interval {lead.low:z.3f} to {lead.high:z.3f})"
            + (", so the two are tied." if lead.low <= 0 else ".")
        )
    ideal = result.limit.recall[result.limit.stored_bits.index(choice.stored_bits)]
    yield (
        f"An ideal code of this size (the {LIMIT}) would have a recall@10 of about {ideal:.3f}; this code "
        f"has {choice.recall:.3f}."
    )


def _take_aways(result: SearchResult, choice: SearchChoice) -> list[TakeAway]:
    curve, settings = result.schemes[choice.scheme], result.settings
    if not curve.built_in:
        return [
            TakeAway(
                f"{one_line(choice.scheme)} is your own code, so there is nothing for ibplane to fit.", None
            )
        ]
    options = {} if curve.size_unit == "code" else {"size": choice.size}
    if embeds := "embed_prefix" in settings:  # only if the documents themselves were embedded
        options["embed"] = settings["embed"]
        options |= {"embed_prefix": settings["embed_prefix"]} if settings["embed_prefix"] else {}
    normalized = result.dataset["normalized"]
    if result.data_arguments is None:  # a call from Python
        keywords = [f"{key}={value!r}" for key, value in options.items()] + ["normalize=True"] * normalized
        data = "texts" if embeds else "vectors"
        encoder = f"ibplane.schemes.Encoder({', '.join([repr(choice.scheme), *keywords])})"
        return [
            TakeAway("To fit it:", f"encoder = {encoder}.fit({data})"),
            TakeAway("Then, to compress the documents:", f"codes = encoder.pack({data})"),
        ]
    fit = ["ibplane", "fit", *result.data_arguments, "--scheme", choice.scheme]
    for key, value in options.items():
        fit += [f"--{key.replace('_', '-')}", str(value)]
    fit += ["--normalize" if normalized else "--no-decoder", "--out", "encoder.ibp"]
    encode = ["ibplane", "encode", "encoder.ibp", *result.data_arguments, "--packed", "--out", "codes.npy"]
    return [
        TakeAway("To fit and save it:", shlex.join(fit)),
        TakeAway("Then, to compress the documents:", shlex.join(encode)),
    ]


def search_decision(result: SearchResult) -> Decision:
    most = result.settings["max_bytes"]
    if (choice := result.recommendation) is None:
        smallest = stored_bytes(result.choices()[0].stored_bits)
        verdict = f"Nothing is recommended: the smallest code tried takes {smallest}."
        return Decision(verdict, f"That is more than {most:,g}; allow more bytes, or try smaller sizes.")
    keep = wanted_share(most, result.settings["keep"])
    return Decision(
        _verdict(result, choice, keep),
        " ".join(_explanation(result, choice, keep)),
        winners=" ".join(_comparisons(result, choice)),
        take_aways=_take_aways(result, choice),
    )


def search_call(result: SearchResult) -> str:
    """The call of `analyze_search` that gives this result, with variables for the user's own data."""
    data = ["vectors", "queries", "judgments"][
        : 1 + sum(bool(result.dataset[key]) for key in ("queries_given", "judgments"))
    ]
    settings = {"rng" if key == "seed" else key: value for key, value in result.settings.items()}
    known = inspect.signature(analyze_search).parameters
    keywords = [f"{key}={value!r}" for key, value in settings.items() if value is not None and key in known]
    return "\n".join(
        ["ibplane.analyze_search(", *(f"    {one}," for one in [", ".join(data), *keywords]), ")"]
    )
