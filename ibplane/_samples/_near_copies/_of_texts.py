"""Near copies among texts: the same letters, or the same unlikely wording with small changes.

MinHash proposes clumps of texts. Each is then compared with its *core*, the wording that most of its texts
have. So no chain of similar texts becomes a family, and nor does a template whose slots hold common words.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ibplane._samples._near_copies._families import are_clusters, beyond_chance, first_rows, linked
from ibplane._samples._near_copies._minhash import alike
from ibplane._samples._near_copies._typos import misspelt_pairs
from ibplane._samples._near_copies._usage import Usage
from ibplane._samples._near_copies._words import Words, read_words
from ibplane._types import Floats, Longs

# Shares of word pairs that two linked texts have in common. Texts that form no family at one share are tried
# again at the next, which breaks a loose chain into tighter clumps.
_LIKENESSES = (0.25, 0.35, 0.5, 0.75)
_FEW_LEFT = 0.01  # a smaller share of the texts is not worth trying again
_LEAST_OF_CORE = 0.5  # a copy has this share of the core's word pairs; one typo in four words leaves 0.6
_LEAST_IN_CORE = 0.4  # this share of a copy's pairs is in the core; a long signature leaves just under half
_CHANGES = 8  # about so many wordings are one small change away from a text
_SHORT = 25  # words; in a shorter text, one word in place of another makes another sample
_SMALL_FAMILY = 25  # texts
_RECURRING = 3  # a word in more of a clump's texts than this, and in over a tenth of them, is no typo
_BLOCK = 1 << 20  # words


def text_families(texts: Sequence[str]) -> Longs:
    """A number for each of these distinct texts, equal for near copies."""
    words, spellings = read_words(texts)
    rows = np.arange(len(texts))
    spelled = np.where(spellings == 0, rows, first_rows(spellings.view(np.int64)))
    distinct = np.flatnonzero((spelled == rows) & (spellings != 0))
    heads = rows.copy()
    if len(distinct) > 1:
        heads[distinct] = _reworded(words, distinct)
        if pairs := misspelt_pairs(texts, distinct):
            heads = first_rows(linked(len(rows), *np.hstack([np.transpose(pairs), [rows, heads]])))
    for families in (heads[spelled], spelled):
        if not (clusters := are_clusters(np.bincount(families), len(texts))[families]).any():
            return families
    return np.where(clusters, rows, spelled)


def _reworded(words: Words, rows: Longs) -> Longs:
    """For each of these rows, the first row of its family."""
    first, second, likeness = alike(words, rows, _LIKENESSES[0])
    heads, settled = np.arange(len(rows)), np.zeros(len(rows), bool)
    for least in _LIKENESSES:
        links = (likeness >= least) & ~settled[first] & ~settled[second]
        worth_trying = _FEW_LEFT * len(rows) if least > _LIKENESSES[0] else 0
        if len(np.unique(first[links])) <= worth_trying:
            break
        clumps = _near_cores(words, rows, first_rows(linked(len(rows), first[links], second[links])))
        usage = Usage(words, rows, np.where(settled, heads, clumps))
        chances = np.ones(len(rows))
        for members, some, own in _clump_blocks(words, rows, clumps):
            chances[members] = _chances(some, own, *usage.bits(some, clumps[members]), usage.n_texts)[own]
        samples = np.flatnonzero((clumps == np.arange(len(rows))) & (chances < 1))
        copies = np.isin(clumps, samples[beyond_chance(chances[samples], usage.n_texts)])
        heads[copies], settled[copies] = clumps[copies], True
    return rows[heads]


def _clump_blocks(words: Words, rows: Longs, clumps: Longs) -> Iterator[tuple[Longs, Words, Longs]]:
    """Whole clumps, a few at a time: their members, those texts' words, and each one's clump from 0."""
    sizes = np.bincount(clumps)[clumps]
    members = np.flatnonzero((sizes > 1) & (sizes <= max(len(clumps) / 2, _SMALL_FAMILY)))
    members = members[np.argsort(clumps[members], kind="stable")]
    block = (np.cumsum(words.lengths[rows[members]]) // _BLOCK)[first_rows(clumps[members])]
    for some in np.split(members, np.flatnonzero(np.diff(block)) + 1) if len(members) else ():
        yield some, words.take(rows[some]), np.unique(clumps[some], return_inverse=True)[1]


def _in_core(hashes: NDArray[np.uint32], texts: Longs, clumps: Longs) -> tuple[NDArray[np.bool_], Longs]:
    """Which of the texts' entries over half of the clump's texts have, and how many texts have each."""
    keys = clumps[texts] << 32 | hashes
    order = np.argsort(keys, kind="stable")
    new_key, new_text = (np.diff(one[order], prepend=-1) != 0 for one in (keys, texts))
    run = np.cumsum(new_key) - 1
    holders = np.empty(len(keys), np.int64)
    holders[order] = np.bincount(run[new_key | new_text])[run]
    return 2 * holders > np.bincount(clumps)[clumps[texts]], holders


def _against_core(some: Words, clumps: Longs) -> tuple[NDArray[np.bool_], Floats]:
    """Which words end a word pair of the core, and how many of the core's pairs each text lacks."""
    core, holders = _in_core(some.runs(2), some.texts, clumps)
    return core, np.bincount(clumps[some.texts], core / holders)[clumps] - np.bincount(
        some.texts, core
    ).astype(float)


def _near_cores(words: Words, rows: Longs, clumps: Longs) -> Longs:
    """The clumps, without the texts that are far from their core."""
    kept = np.arange(len(clumps))
    for members, some, own in _clump_blocks(words, rows, clumps):
        core, lacking = _against_core(some, own)
        shared = np.bincount(some.texts, core)
        near = members[
            (shared >= _LEAST_OF_CORE * (shared + lacking)) & (shared >= _LEAST_IN_CORE * some.lengths)
        ]
        kept[near] = near[first_rows(clumps[near])]
    return kept


def _inside(some: Words, core: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which words have a word pair of the core both before and after them."""
    earlier: Longs = np.cumsum(core) - core
    earlier -= earlier[some.starts][some.texts]
    return (earlier > 0) & (earlier + core < np.bincount(some.texts, core)[some.texts])


def _chances(some: Words, clumps: Longs, bits: Floats, common: NDArray[np.bool_], n_texts: int) -> Floats:
    """For each clump, how many texts would be so close to its core by chance; 1 if it is a template."""
    (core, holders), sizes = _in_core(some.hashes, some.texts, clumps), np.bincount(clumps)
    extra = ~core & ~some.are_numbers()
    recurring = extra & (holders > np.maximum(_RECURRING, sizes / 10)[clumps[some.texts]])
    added = (extra & common) | recurring

    def of_texts(values: NDArray[np.generic]) -> Floats:
        return np.bincount(some.texts, values).astype(float)

    def mean(values: NDArray[np.generic]) -> Floats:
        return np.bincount(clumps, values) / sizes

    # A common word beside the core fills a slot, unless it is a typo: it displaces a word of the core, or a
    # rare word shows that another text has the typo.
    core_pairs, lacking = _against_core(some, clumps)
    displaced = np.ceil(lacking.round().clip(0) / 2)  # a word is in two pairs
    filled = (of_texts(added) > displaced) | (of_texts(recurring) > 0)
    filled_inside = of_texts(added & _inside(some, core_pairs)) > displaced + of_texts(~added & ~core)
    # A few texts may differ at their ends, by a prefix or a signature, and long ones anywhere.
    slotted = (mean(filled_inside & (some.lengths <= _SHORT)) > 1 / 2) & (mean(displaced > 0) < 1 / 4)
    templates = np.where(sizes > _SMALL_FAMILY, mean(filled) > 1 / 3, slotted)
    core_bits, added_bits = mean(of_texts(bits * core)), mean(of_texts(bits * added))
    chances = _CHANGES * n_texts * np.exp2(np.minimum(added_bits - core_bits, 0))
    return np.where(templates, 1, chances)
