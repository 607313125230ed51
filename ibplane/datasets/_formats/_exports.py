"""Records of labelling and chatbot tools, rewritten as plain records of a text and its labels."""

import re
from collections import Counter, defaultdict
from typing import Any

Record = dict[str, Any]

_INTENTS, _EXAMPLES = ("intent", "tag", "name"), ("examples", "patterns", "utterances")
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]*\)|\{[^{}]*\}|\[\{[^\[\]]*\}\])")


def plain_records(records: list[Any]) -> tuple[list[Any], str | None]:
    """The records, and their labels' key if their shape shows it. Those of other shapes stay as they are."""
    if not records or not all(isinstance(record, dict) for record in records):
        return records, None
    if all(isinstance(r.get("data"), dict) and isinstance(_annotations(r), list) for r in records):
        return _label_studio(records)
    if all(
        r.get("answer") in ("accept", "reject", "ignore") and ("label" in r or "accept" in r) for r in records
    ):
        return _prodigy(records), None
    if any(_first(r, _INTENTS) and _examples(r) for r in records[:100] if "text" not in r):
        intents = ((_first(record, _INTENTS), _examples(record)) for record in records)
        return [{"text": text, "label": name} for name, texts in intents if name for text in texts], None
    return records, None


def _first(record: Record, keys: tuple[str, ...]) -> Any:
    return next((record[key] for key in keys if key in record), None)


def _annotations(task: Record) -> Any:
    return _first(task, ("annotations", "completions"))


def _label_studio(tasks: list[Record]) -> tuple[list[Record], str | None]:
    """A column for each question, with the choices that most annotators made, or none if they tie."""
    records: list[Record] = []
    questions: set[str] = set()
    for task in tasks:
        votes: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        try:
            for annotation in _annotations(task):
                for result in [] if annotation.get("was_cancelled") else annotation.get("result", []):
                    value = result.get("value", {})
                    paths = [path[-1] for path in value.get("taxonomy", [])]
                    if choices := value.get("choices") or paths or [*filter(None, [value.get("rating")])]:
                        votes[result.get("from_name", "label")][tuple(sorted(choices))] += 1
        except (AttributeError, TypeError, LookupError):
            raise ValueError(f"the annotations of record {len(records) + 1} are not Label Studio's") from None
        records.append(record := dict(task["data"]))
        for question, counts in votes.items():
            (choices, most), *others = counts.most_common(2)
            tied = others and others[0][1] == most
            record[question] = None if tied else list(choices)
        questions.update(votes)
    return records, questions.pop() if len(questions) == 1 else None


def _prodigy(records: list[Record]) -> list[Record]:
    """Where only one label was ever offered, rejecting it gives the other class."""
    offered = {str(record.get("label")) for record in records if "accept" not in record}
    verdicts = {"ignore": None, "reject": f"not {offered.pop()}" if len(offered) == 1 else None}
    for record in records:
        record["label"] = verdicts.get(record["answer"], record.pop("accept", record.get("label")))
    return records


def _examples(record: Record) -> list[str]:
    """The texts listed under an intent, without Rasa's marks of entities."""
    given = _first(record, _EXAMPLES)
    if isinstance(given, str):
        given = re.findall(r"(?m)^\s*- (.*)", given)
    texts = (
        [one.get("text") if isinstance(one, dict) else one for one in given]
        if isinstance(given, list)
        else []
    )
    return [_ENTITY.sub(r"\1", text).strip() for text in texts if isinstance(text, str)]
