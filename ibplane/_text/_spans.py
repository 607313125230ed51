"""Where in one text its atoms were found."""

from collections import defaultdict

from ibplane._text._dictionary import Dictionary
from ibplane._text._symbols import View, by_word, fold_case, word_spans, words_of

Spans = dict[int, list[tuple[int, int]]]


def _symbols(text: str, view: View) -> tuple[str | tuple[str, ...], list[tuple[int, int]]]:
    if by_word(view):
        return tuple(words_of(text, view)), word_spans(text, view)
    return text if view == "char" else fold_case(text), [(at, at + 1) for at in range(len(text))]


def presence_spans(dictionary: Dictionary, text: str, ranks: list[int]) -> Spans:
    """Every occurrence of each of these atoms, overlapping ones too."""
    spans: Spans = defaultdict(list)
    for view in dictionary.matchers:
        symbols, places = _symbols(text, view)
        atoms = {rank: dictionary.atoms[rank] for rank in ranks if dictionary.views[rank] == view}
        wanted = {tuple(atom.split(" ")) if by_word(view) else atom: rank for rank, atom in atoms.items()}
        for length in set(map(len, wanted)):
            for at in range(len(symbols) - length + 1):
                if (rank := wanted.get(symbols[at : at + length])) is not None:
                    spans[rank].append((places[at][0], places[at + length - 1][1]))
    return spans


def mdlm_spans(dictionary: Dictionary, text: str) -> Spans:
    """The stretches that MDLM coded by each atom, which may differ from the atom."""
    (matcher,) = dictionary.matchers.values()
    _, places = _symbols(text, matcher.view)
    spans: Spans = defaultdict(list)
    at, offsets = 0, matcher.atoms.offsets
    for rank in matcher.steps(text, len(dictionary)):
        end = min(at + offsets[rank + 1] - offsets[rank], len(places))
        spans[rank].append((places[at][0], places[end - 1][1]))
        at = end
    return spans
