"""The papers' tables, with each row marked as printed or as measured."""

from collections.abc import Iterator, Sequence

from ibplane.datasets import DATASETS
from ibplane.reporting import Table, score_table, wording
from ibplane.reproduction import _printed as printed
from ibplane.reproduction._lzw_experiments import ABLATION_SIZES, LEVELS, LONGEST_LISTED
from ibplane.reproduction._masking import masked
from ibplane.reproduction._records import Measured, Score
from ibplane.reproduction._trials import BY_LEVEL, trajectory

_PAPER, _OURS = "printed", "measured"
_MODELS = {
    "word": "LZW-DPM by word",
    "char": "LZW-DPM by character",
    "default": "ibplane's default classifier",
}
_MAJORITY = "Commonest class"


def _points(value: Score | float | None) -> str | None:
    return None if value is None else f"{value.percent if isinstance(value, Score) else value:.2f}"


def _accuracy(found: Sequence[Measured]) -> Table:
    ours = {one.name: one.accuracy for one in found if one.accuracy}
    theirs = {**printed.RIVALS, **{_MODELS[level]: printed.ACCURACY[level] for level in LEVELS}}
    rows = [[model, _PAPER, *(_points(row.get(name)) for name in ours)] for model, row in theirs.items()]
    for key, model in _MODELS.items():
        rows.append([model, _OURS, *(_points(one.models[key].score) for one in ours.values())])
    rows.append([_MAJORITY, _OURS, *(_points(one.split.majority) for one in ours.values())])
    return Table(
        ["Model", "Source", *ours], [row for row in rows if any(row[2:])], ["Test accuracy in per cent."]
    )


def _cost_rows(found: Sequence[Measured]) -> Iterator[list[object]]:
    if any(one.accuracy and one.name in printed.LZW_DATASETS for one in found):
        for name, cost in {**printed.RIVAL_COSTS, "LZW-DPM": printed.COST}.items():
            yield [name, _PAPER, None, None, None, f"{cost.parameters:,}", cost.cpu_seconds, cost.gpu_seconds]
    for one in found:
        for key, model in one.accuracy.models.items() if one.accuracy else ():
            sizes = f"{model.atoms:,}", model.decoder, f"{model.parameters:,}"
            yield [_MODELS[key], _OURS, one.name, *sizes, f"{model.seconds:.1f}", None]


def _atom_rows(found: Sequence[Measured]) -> Iterator[list[object]]:
    for one in found:
        lists = {
            **(one.atoms.top if one.atoms else {}),
            "default": one.accuracy.default_atoms if one.accuracy else {},
        }
        for key, by_class in lists.items():
            for label, atoms in by_class.items():
                shown = " · ".join(wording.visible_atom(masked(atom)) for atom in atoms)
                yield [one.name, _MODELS[key], label, shown]


def _ipar(found: Sequence[Measured]) -> Table:
    rows = [
        [
            one.name,
            f"{printed.IPAR[one.name]:.4f}" if one.name in printed.IPAR else None,
            wording.ratio(paper.ipar),
            paper.shuffled and wording.ratio(paper.shuffled.ipar),
            wording.ratio(held_out.ipar),
            wording.ratio_range(held_out.ipar_interval),
        ]
        for one in found
        if (paper := trajectory(one, "paper")) and (held_out := trajectory(one, "held-out"))
    ]
    header = ["Dataset", "Printed", "Paper protocol", "Shuffled labels", "Held-out", "Its 95% interval"]
    return Table(header, rows, ["IPAR of LZW-DPM by character; lower is better."])


def _ablation_rows(found: Sequence[Measured]) -> Iterator[list[object]]:
    for one in found:
        if not one.ablation:
            continue
        for level in LEVELS:
            for coding, name in ("mdlm", "MDLM"), ("presence", "presence"):
                scores = (_points(arm.score) for arm in one.ablation.series(level, coding))
                yield [one.name, f"LZW {BY_LEVEL[level]}", name, *scores, None]
        no_sizes = [None] * len(ABLATION_SIZES)
        yield [one.name, "every word, no LZW", "presence", *no_sizes, _points(one.ablation.control)]


def _genco_data_rows(found: Sequence[Measured]) -> Iterator[list[object]]:
    for one in found:
        if not one.genco:
            continue
        if study := printed.GENCO.get(one.name):
            yield [one.name, _PAPER, f"{study.documents:,}", study.words, study.segments, study.classes]
        words = sum(map(len, one.genco.segments))
        yield [one.name, _OURS, f"{one.data.rows:,}", words, len(one.genco.segments), len(one.data.classes)]


def _genco_accuracy_rows(found: Sequence[Measured]) -> Iterator[list[object]]:
    for one in found:
        if not (ours := one.genco):
            continue
        if study := printed.GENCO.get(one.name):
            for model, (accuracy, bic) in {**study.rivals, "GenCo": (study.accuracy, study.bic)}.items():
                yield [one.name, model, _PAPER, _points(accuracy), f"{bic:,.2f}"]
        yield [one.name, "GenCo", _OURS, _points(ours.score), f"{ours.bic:,.2f}"]
        yield [one.name, "Best lookup table (a ceiling)", _OURS, _points(ours.ceiling), None]
        yield [one.name, _MODELS["default"], _OURS, _points(ours.default), None]
        yield [one.name, _MAJORITY, _OURS, _points(ours.split.majority), None]


def _data_rows(found: Sequence[Measured]) -> Iterator[list[object]]:
    for one in found:
        whole = DATASETS[one.name].rows if one.name in DATASETS else one.data.rows
        rows = f"{one.data.rows:,}" + (f" of {whole:,}" if whole != one.data.rows else "")
        for paper, record in ("LZW", one.accuracy), ("GenCo", one.genco):
            if record:
                split, test = record.split, record.split.majority.documents
                kind = "standard" if split.standard else "stratified"
                sizes = f"{split.train:,}", f"{test:,}", f"{split.repeated / test:.1%}"
                run = one.key.seed, one.key.code[:8] or None
                yield [one.name, paper, rows, len(one.data.classes), kind, *sizes, *run]


def tables(found: Sequence[Measured]) -> dict[str, Table]:
    """The tables that have any rows, by the stem of their files."""
    made = {
        "lzw-table2-accuracy": _accuracy(found),
        "lzw-table3-cost": Table(
            ["Model", "Source", "Dataset", "Atoms", "Decoder", "Parameters", "CPU seconds", "GPU seconds"],
            list(_cost_rows(found)),
            [
                "Parameters are the decoder's. A measured time is of one thread, to choose the size and the",
                "decoder, fit and score. A printed time is headed as that of one epoch, on another machine.",
            ],
        ),
        "lzw-table4-atoms": Table(
            ["Dataset", "Model", "Class", "Atoms"],
            list(_atom_rows(found)),
            [
                f"The first atoms of up to {LONGEST_LISTED} characters, parted by ·; ␣ is a space.",
                "An asterisk within a word masks profanity.",
                "LZW-DPM ranks them by discriminative power, under the class in which they are commonest.",
                "The default classifier ranks them by weight.",
            ],
        ),
        "lzw-ipar": _ipar(found),
        "lzw-ablation": Table(
            ["Dataset", "Atoms", "Coding", *(f"{size:,} atoms" for size in ABLATION_SIZES), "All"],
            list(_ablation_rows(found)),
            [
                "Measured test accuracy of a linear SVM in per cent.",
                "A scan that finds fewer atoms keeps them all.",
            ],
        ),
        "genco-table3-datasets": Table(
            ["Dataset", "Source", "Documents", "Words", "Segments", "Classes"], list(_genco_data_rows(found))
        ),
        "genco-table4-accuracy": Table(
            ["Dataset", "Model", "Source", "Accuracy, %", "BIC"],
            list(_genco_accuracy_rows(found)),
            [
                "The lookup table is built from the test labels, so no model of its features can beat it.",
                "The paper does not define its BIC, so the printed and measured ones do not compare.",
            ],
        ),
        "datasets": Table(
            ["Dataset", "Paper", "Rows", "Classes", "Split", "Train", "Test", "Repeated", "Seed", "Code"],
            list(_data_rows(found)),
            [
                "Repeated is the share of test rows whose text is also a training text.",
                "Code is the start of a hash of the source and library versions that measured them.",
            ],
        ),
    }
    if beside := [
        one.planes for one in found if one.planes and len(one.planes.planes["held-out"].schemes) > 1
    ]:
        made["lzw-beyond"] = score_table(beside, "attained")
    return {stem: table.without_empty_columns() for stem, table in made.items() if table.rows}
