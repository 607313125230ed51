"""The machinery of text: tokens, the trie, LZW, DPM, MDLM, greedy choice and n-grams."""

from ibplane._text._association import Association, best_first, class_rows, score_presence, tallies
from ibplane._text._bits import Bits, Indices
from ibplane._text._dictionary import Dictionary, dpm_dictionary, most_powerful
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
from ibplane._text._pretrained import Embedding, default_prompt, embed
from ibplane._text._recurring import NOTHING_RECURS, first_of_each_sample, recurring
from ibplane._text._spans import mdlm_spans, presence_spans
from ibplane._text._symbols import Symbols, View, by_word, fold_case, symbols_of, word_symbols
