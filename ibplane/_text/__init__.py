"""The machinery of text: tokens, the trie, LZW, DPM, MDLM, greedy choice and n-grams."""

from ibplane._text._association import Association, best_first, class_rows, score_presence, tallies
from ibplane._text._bits import Bits, Indices
from ibplane._text._dictionary import Dictionary, dpm_dictionary
from ibplane._text._greedy import MIXED_VIEWS, GreedySearch, greedy_dictionary
from ibplane._text._lzw import lzw_scan
from ibplane._text._ngrams import (
    char_ngrams,
    document_counts,
    inverse_frequency,
    weighted,
    word_counts,
    word_hashes,
    word_ngrams,
)
from ibplane._text._pretrained import Embedding, embed
from ibplane._text._spans import mdlm_spans, presence_spans
from ibplane._text._symbols import Symbols, View, by_word, fold_case, symbols_of, word_symbols

__all__ = [
    "MIXED_VIEWS",
    "Association",
    "Bits",
    "Dictionary",
    "Embedding",
    "GreedySearch",
    "Indices",
    "Symbols",
    "View",
    "best_first",
    "by_word",
    "char_ngrams",
    "class_rows",
    "document_counts",
    "dpm_dictionary",
    "embed",
    "fold_case",
    "greedy_dictionary",
    "inverse_frequency",
    "lzw_scan",
    "mdlm_spans",
    "presence_spans",
    "score_presence",
    "symbols_of",
    "tallies",
    "weighted",
    "word_counts",
    "word_hashes",
    "word_ngrams",
    "word_symbols",
]
