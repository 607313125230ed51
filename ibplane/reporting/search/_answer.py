"""Which code to search by, in words."""

from collections.abc import Iterator

from ibplane.analysis import SearchChoice, SearchResult
from ibplane.reporting._page import Block
from ibplane.reporting._wording import percent, share, sized, stored_bytes
from ibplane.reporting.search._commands import take_away
from ibplane.reporting.search._wording import MEASURES, quality


def _code_name(result: SearchResult, choice: SearchChoice) -> str:
    unit = result.schemes[choice.scheme].size_unit
    if unit == "code":
        return choice.scheme
    return (
        f"{choice.scheme} at size {choice.size:,}"
        if unit == "bits"
        else f"{choice.scheme} ({sized(choice.size, unit)})"
    )


def _with_rescoring(result: SearchResult, choice: SearchChoice, count: int) -> str:
    stored = choice.stored_bytes + result.whole.stored_bits // 8
    return (
        f"rescore the best {count:,} by the original vectors. That scans {stored_bytes(choice.stored_bits)} "
        f"of each vector and stores {stored:,}"
    )


def _verdict(result: SearchResult, choice: SearchChoice) -> str:
    keep, most, rescore = result.wanted_share, result.settings["max_bytes"], result.settings["rescore"]
    text = _code_name(result, choice)
    if rescore:
        text += f", and {_with_rescoring(result, choice, rescore)}. "
    else:
        text += (
            f": {stored_bytes(choice.stored_bits)} a vector instead of {result.whole.stored_bits // 8:,}. "
        )
    text += f"Among {result.corpus_size:,} documents, {MEASURES[result.measure]} is "
    text += "about " if result.dataset["corpus_size"] else ""
    if result.measure == "ndcg":
        text += f"{choice.ndcg:.3f}, which is {percent(choice.share)} of exact search's"
        text += f" (95% interval {percent(choice.share_low)} to {percent(choice.share_high)})."
    else:
        text += (
            f"{choice.recall:.3f} (95% interval {quality(choice.share_low)} to {quality(choice.share_high)})."
        )
    if keep is None or choice.share >= keep:
        return f"Use {text}"
    within = "" if most is None else f" of at most {sized(int(most), 'bytes')}"
    return f"No code{within} that was tried keeps {share(keep)} of exact search's quality. The best is {text}"


def _comparisons(result: SearchResult, choice: SearchChoice) -> Iterator[str]:
    keep, lead = result.wanted_share, choice.lead
    if lead and lead.stored_bits > 8 * (choice.stored_bytes - 1):  # an old result may name a smaller rival
        standing = (
            f"leads {lead.scheme} by {lead.difference:.3f}" if lead.low > 0 else f"is tied with {lead.scheme}"
        )
        yield f"At that size it {standing}."
    if keep is not None and choice.share_low < keep <= choice.share:
        safe = [one for one in result.choices(result.settings["max_bytes"]) if one.share_low >= keep]
        if safe:
            yield (
                f"To be sure of {share(keep)}, use {_code_name(result, safe[0])}: "
                f"{stored_bytes(safe[0].stored_bits)}."
            )


def answer(result: SearchResult) -> list[Block]:
    choice, rescored = result.recommendation, result.rescored_recommendation
    if choice is None:
        smallest = stored_bytes(result.choices()[0].stored_bits)
        return [f"Nothing is recommended: the smallest code tried takes {smallest}. Allow more bytes."]
    blocks: list[Block] = [
        " ".join([_verdict(result, choice), *_comparisons(result, choice)]),
        take_away(result, choice.scheme, choice.size),
    ]
    if rescored and rescored.rescore_needed:
        blocks.append(
            f"Or keep {share(result.rescoring_share)} with {_code_name(result, rescored)}, and "
            f"{_with_rescoring(result, rescored, rescored.rescore_needed)}."
        )
        if result.schemes[rescored.scheme].rescored_setting:
            blocks.append(take_away(result, rescored.scheme, rescored.size, rescored=True))
    return blocks
