"""Byte-pair subwords, learned by SentencePiece."""

import io
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np
from scipy import sparse

from ibplane._files import Archive, require
from ibplane._samples import Texts
from ibplane._text import Dictionary, Symbols, recurring, word_symbols
from ibplane._types import Longs
from ibplane.schemes.text._atoms import AtomScheme, distinct_strings
from ibplane.schemes.text._words import bag, by_chi_squared

_MERGES = 4096
_PIECE = 1000  # the trainer skips long lines, so it is given texts in pieces of this many characters
_FOLDING = "nmt_nfkc_cf"


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def _tokenizer(pieces: Sequence[str]) -> Any:
    """The SentencePiece model of these pieces: the unknown one, then the rest in order of merging.

    It is spelled here as a protocol buffer, so that a saved encoder holds strings and no binary model.
    """
    import sentencepiece

    def field(number: int, content: bytes) -> bytes:
        require(len(content) < 128, "the pieces")  # so that one byte gives its length
        return bytes([number << 3 | 2, len(content)]) + content

    folding = sentencepiece.SentencePieceNormalizer(
        rule_name=_FOLDING, add_dummy_prefix=True, escape_whitespaces=True, remove_extra_whitespaces=True
    )
    model = [folding.serialized_model_proto(), field(2, b"\x18\x02")]  # the model's type is BPE
    for rank, piece in enumerate(pieces):
        score, kind = b"\x15" + struct.pack("<f", -rank), b"\x18\x01" if rank else b"\x18\x02"
        model.append(field(1, field(1, _utf8(piece)) + score + kind))
    return sentencepiece.SentencePieceProcessor(model_proto=b"".join(model))


def _recurring_pieces(pieces: list[str], tokenizer: Any, texts: Texts) -> list[str]:
    """The pieces that are a substring of two samples or more. That includes the parts of each such piece."""
    folded = Texts(tokenizer.normalize(_utf8(text)).decode() for text in texts)
    presence = Dictionary(pieces, ["char"] * len(pieces)).presence(folded)
    return [pieces[index] for index in recurring(presence, texts)]


@dataclass(frozen=True, eq=False)
class _Subwords:
    pieces: list[str]
    tokenizer: Any
    chosen: Longs

    @property
    def atoms(self) -> list[str]:
        return [self.pieces[index].replace("▁", " ") for index in self.chosen.tolist()]

    def take(self, ranks: Longs) -> Self:
        return replace(self, chosen=self.chosen[ranks])

    def presence(self, texts: Texts) -> sparse.csc_matrix:
        def cut() -> sparse.csc_matrix:
            # No piece runs across a space, so each distinct run between spaces is cut once.
            runs = texts.by_row(
                "runs", lambda whole: word_symbols(text.split(" ") for text in whole), Symbols.alone
            )
            cuts = self.tokenizer.encode([*map(_utf8, runs.words or [])], num_threads=1)
            items = np.fromiter(chain.from_iterable(cuts), np.int32)
            pieces = Symbols(items, np.cumsum([0, *map(len, cuts)]), None)
            return bag(*runs.spelled_by(pieces), len(self.pieces))

        return texts.shared(self.tokenizer, cut)[:, self.chosen]


class BytePairs(AtomScheme):
    """Texts are cut into case-folded subwords; a bit for each of those of highest chi-squared."""

    name = family = "bpe"
    size_unit = "subwords"

    def choose(self, texts: Texts, labels: Longs) -> _Subwords:
        import sentencepiece

        if not any(map(str.strip, texts)):
            raise ValueError("the training texts hold only white space")
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(
                _utf8(text[at : at + _PIECE]) for text in texts for at in range(0, len(text), _PIECE)
            ),
            model_writer=model,
            model_type="bpe",
            vocab_size=_MERGES + len(set("".join(texts))),
            hard_vocab_limit=False,
            normalization_rule_name=_FOLDING,
            num_threads=1,
            minloglevel=2,
        )
        trained = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        pieces = trained.id_to_piece(
            [index for index in range(len(trained)) if not trained.is_control(index)]
        )
        if not self.keep_unique:
            pieces = [pieces[0], *_recurring_pieces(pieces[1:], trained, texts)]
        every = _Subwords(pieces, _tokenizer(pieces), np.arange(len(pieces)))
        return every.take(by_chi_squared(every.presence(texts), labels, self.largest_size))

    def state(self, size: int) -> Archive:
        return Archive({"pieces": self.dictionary.pieces}, {"chosen": self.dictionary.chosen[:size]})

    def restore(self, state: Archive, size: int) -> None:
        pieces, chosen = (
            distinct_strings(state.header["pieces"], "the pieces"),
            state.array("chosen", np.int64, None),
        )
        require(chosen.min() >= 0 and chosen.max() < len(pieces), "chosen")
        self.dictionary = _Subwords(pieces, _tokenizer(pieces), chosen)
