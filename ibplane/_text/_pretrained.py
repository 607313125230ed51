"""Texts to vectors by a pretrained sentence-transformers model, cached by model and text."""

import hashlib
import json
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ibplane._files import RecordCache, cache_folder
from ibplane._types import Singles

Role = Literal["query", "document"]

_BLOCK = 256  # texts between two saves of the cache
_E5 = re.compile(r"\be5-(small|base|large)(-v2|-unsupervised)?$")
_E5_QUERY, _E5_DOCUMENT = "query: ", "passage: "
# Earlier versions import or call what a model's folder names, and an encoder file can name any folder.
_OLDEST_SAFE = 6, 2


@dataclass(frozen=True, eq=False)
class Embedding:
    vectors: Singles
    prefix: str
    revision: str  # the hub's commit, or the SHA-256 of a folder's files
    warning: str | None = None  # that texts were cut
    usual: bool = False  # whether texts of no role get this prefix too, unless another is given


def _unavailable(model: str, error: Exception) -> OSError:
    cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
    return OSError(
        f"cannot load the model {model} ({cause:.120}); check its name at huggingface.co and your "
        "connection, or give the folder of a sentence-transformers model with safetensors weights"
    )


def _locate(model: str) -> tuple[str, str]:
    """Where the model is, and its revision; without torch, which cached vectors do not need."""
    if (folder := Path(model).expanduser()).is_dir():
        digest = hashlib.sha256()
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return str(folder), digest.hexdigest()
    from huggingface_hub import hf_hub_download

    # A bare name is one of sentence-transformers' own, or else an old model without an owner.
    names = [model] if "/" in model else [f"sentence-transformers/{model}", model]
    errors = []
    for name, config in product(names, ["config.json", "modules.json"]):  # a model has one or both
        try:
            return name, Path(hf_hub_download(name, config)).parent.name
        except Exception as error:  # the hub's client has many kinds
            errors.append(error)
    raise _unavailable(model, errors[0]) from errors[0]


@lru_cache
def _prompts(place: str, revision: str) -> dict[str | None, str]:
    """The model's own prompts by name, and its default prompt under None."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    name = "config_sentence_transformers.json"
    try:
        path = Path(place, name) if Path(place).is_dir() else hf_hub_download(place, name, revision=revision)
        config = json.loads(Path(path).read_bytes())
    except (FileNotFoundError, EntryNotFoundError):  # a plain transformers model has no such file
        config = {}
    prompts = config.get("prompts") or {}
    return prompts | {None: prompts.get(config.get("default_prompt_name"), "")}


def default_prompt(model: str) -> str:
    """What the model puts before a text unless it is told otherwise."""
    return _prompts(*_locate(model))[None]


def _usual_prefix(model: str, place: str, revision: str, role: Role | None, document_prefix: str) -> str:
    """The E5 models were trained with prefixes that their files do not name."""
    names = Path(model).name, Path(place).resolve().name  # a folder may be named "." or with a final slash
    if any(map(_E5.search, names)) or document_prefix == _E5_DOCUMENT:
        return _E5_DOCUMENT if role == "document" else _E5_QUERY
    prompts = _prompts(place, revision)
    if role is None or prompts.get("query") or prompts.get("document"):
        return prompts.get(role) or ""
    return document_prefix


@lru_cache(maxsize=1)  # a stream of batches loads it once
def _load(place: str, revision: str) -> Any:
    installed = version("sentence-transformers")
    if tuple(map(int, re.findall(r"\d+", installed)[:2])) < _OLDEST_SAFE:
        raise ValueError(
            f"sentence-transformers {installed} can run code that comes with a model; upgrade it by: "
            "pip install --upgrade sentence-transformers"
        )
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    showing = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        with torch.random.fork_rng(devices=[]):
            # The library takes a GPU if there is one. Other weights than safetensors are pickles.
            # With 16-bit weights, rounding would make a vector depend on the other texts of its batch.
            return SentenceTransformer(
                place,
                revision=None if Path(place).is_dir() else revision,
                trust_remote_code=False,
                model_kwargs={"use_safetensors": True, "dtype": torch.float32},
            ).float()
    except Exception as error:
        raise _unavailable(place, error) from error
    finally:
        if showing:
            logging.enable_progress_bar()


def _cut_at(model: Any, texts: list[str], prompt: str) -> list[int]:
    """For each text, the model's limit in tokens if the text is longer, and otherwise 0."""
    limit = model.max_seq_length
    if model.transformers_model is None or not limit or limit >= 2**31:  # it reads texts of any length
        return [0] * len(texts)
    tokens = model.tokenizer([prompt + text for text in texts], truncation=True, max_length=limit + 1)
    return [limit if len(ids) > limit else 0 for ids in tokens["input_ids"]]


def _records(model: Any, texts: list[str], prefix: str, role: Role | None) -> list[bytes]:
    """What the cache keeps of each text: where it was cut, and then its vector, all in four bytes each."""
    encode = model.encode_query if role == "query" else model.encode_document
    vectors = encode(texts, prompt=prefix, show_progress_bar=False)
    pairs = zip(_cut_at(model, texts, prefix), vectors, strict=True)
    return [cut.to_bytes(4, "little") + vector.astype("<f4").tobytes() for cut, vector in pairs]


def embed(
    texts: Sequence[str],
    model: str,
    prefix: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    *,
    role: Role | None = None,
    document_prefix: str | None = None,
) -> Embedding:
    """A vector for each text. `progress` gets the texts done and to do, of those not in the cache.

    A `prefix`, even an empty one, takes the place of the model's own prompt for texts of this `role`. With a
    model that has no such prompts, queries get the `document_prefix`. A model with two towers uses that of
    its documents for all texts but queries.
    """
    if find_spec("sentence_transformers") is None:
        raise ValueError(
            "embedding needs the extra 'pretrained'; install it by: pip install sentence-transformers"
        )
    place, revision = _locate(model)
    if prefix is None:
        prefix = _usual_prefix(model, place, revision, role, document_prefix or "")
    # In a cache that an earlier release filled, the plain key of an empty prefix means the default prompt.
    marked = role == "query" or (not prefix and _prompts(place, revision)[None])
    context = ascii((role == "query", prefix) if marked else prefix).encode()
    inputs = [text.encode(errors="replace") for text in texts]  # tokenizers refuse lone surrogates
    keys = {text: hashlib.sha256(context + text).digest() for text in inputs}
    cache = RecordCache(cache_folder() / "embeddings" / f"{revision}.records")
    found = cache.get(keys.values())
    missing = [text for text, key in keys.items() if key not in found]
    missing.sort(key=lambda text: (-len(text), text))  # texts of like length need less padding
    for first in range(0, len(missing), _BLOCK):
        if progress is not None:
            progress(first, len(missing))
        block = missing[first : first + _BLOCK]
        records = _records(_load(place, revision), [text.decode() for text in block], prefix, role)
        cache.put(made := dict(zip(map(keys.__getitem__, block), records, strict=True)))
        found |= made
    rows = [memoryview(found[keys[text]]) for text in inputs]
    vectors = np.frombuffer(b"".join(row[4:] for row in rows), "<f4").reshape(len(rows), -1)
    cuts, warning = np.frombuffer(b"".join(row[:4] for row in rows), "<u4"), None
    if cuts.any():
        warning = (
            f"{np.count_nonzero(cuts):,} of {len(cuts):,} texts are longer than the {cuts.max():,} tokens "
            f"that {model} reads, so their vectors describe only their start. To use the rest, split the "
            "texts or choose a model that reads more."
        )
        warnings.warn(warning, stacklevel=2)
    return Embedding(
        vectors, prefix, revision, warning, prefix == _usual_prefix(model, place, revision, None, "")
    )
