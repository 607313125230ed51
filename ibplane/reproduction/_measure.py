"""Which experiments a dataset gets, and running those that are not stored yet."""

import platform
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ibplane._files import Store
from ibplane.datasets import Corpus
from ibplane.reproduction import _lzw_experiments as lzw, _lzw_readings, _measurements, _printed
from ibplane.reproduction._genco_experiment import measure_genco, measure_genco_readings
from ibplane.reproduction._records import Data
from ibplane.reproduction._setup import Setup

_CHECKPOINTS = ".checkpoints"  # the finished parts of an experiment that was interrupted


def _describe(setup: Setup) -> Data:
    return Data(
        name=setup.corpus.name,
        rows=len(setup.corpus.texts),
        classes=dict(sorted(Counter(setup.corpus.labels).items())),
        machine=f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
    )


# With the papers' datasets that each is run on; any other corpus gets them all.
EXPERIMENTS: dict[str, tuple[Callable[[Setup], Any], tuple[str, ...]]] = {
    "data": (_describe, _printed.DATASETS),
    "atoms": (lzw.measure_atoms, _printed.LZW_DATASETS),
    "joint": (lzw.measure_joint, _printed.LZW_DATASETS),
    "accuracy": (lzw.measure_accuracy, _printed.LZW_DATASETS),
    "planes": (lzw.measure_planes, _printed.LZW_DATASETS),
    "orders": (lzw.measure_orders, _printed.LZW_DATASETS),
    "ablation": (lzw.measure_ablation, _printed.BLAMED_ON_LZW),
    "genco": (measure_genco, tuple(_printed.GENCO)),
    "accuracy_readings": (_lzw_readings.measure_accuracy_readings, _printed.LZW_DATASETS),
    "ipar_readings": (_lzw_readings.measure_ipar_readings, _printed.LZW_DATASETS),
    "genco_readings": (measure_genco_readings, tuple(_printed.GENCO)),
}
OF_A_VARIANT = ["data", "accuracy"]  # A variant is measured only as one reading of another dataset.


class Outcome(NamedTuple):
    dataset: str
    experiment: str | None  # None if the data suit no experiment
    reused: bool = False
    failure: str | None = None


def experiments_for(name: str, *, readings: bool) -> list[str]:
    own = name not in _printed.DATASETS
    return [
        experiment
        for experiment, (_, names) in EXPERIMENTS.items()
        if (own or name in names) and (readings or not experiment.endswith("_readings"))
    ]


def measure(
    corpus: Corpus, experiments: list[str], out: Path, *, seed: int, n_jobs: int, fresh: bool
) -> Iterator[Outcome]:
    """Write each experiment as it ends. One that the data do not suit does not stop the others."""
    folder = _measurements.folder_of(out, corpus.name)
    try:
        setup = Setup(corpus, seed, n_jobs, store := Store(folder / _CHECKPOINTS))
        key = _measurements.key_of(corpus, seed)
    except ValueError as error:
        yield Outcome(corpus.name, None, failure=str(error))
        return
    stored = _measurements.records(folder, key)  # Even a fresh run must refuse a later format.
    if fresh:
        stored.clear()
        shutil.rmtree(store.folder, ignore_errors=True)
    setup.done.update(stored)
    for experiment in experiments:
        try:
            if experiment not in stored:
                with store:
                    setup.done[experiment] = EXPERIMENTS[experiment][0](setup)
                    _measurements.write(folder, experiment, key, setup.done[experiment])
        except ValueError as error:
            yield Outcome(corpus.name, experiment, failure=str(error))
        else:
            yield Outcome(corpus.name, experiment, reused=experiment in stored)
