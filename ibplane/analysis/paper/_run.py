"""The paper protocol: fit and measure on the same documents, beside a twin with shuffled labels."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from ibplane._options import Options
from ibplane._references import SPACE_ROWS, kde_space
from ibplane._samples import Samples
from ibplane._threads import job_count, thread_map
from ibplane._types import Floats, Ints, Longs
from ibplane.analysis._warnings import paper_warnings
from ibplane.analysis.results._ipar import defined, ipar, rise_above
from ibplane.analysis.results._result import Curve, Plane, Trajectory, curve_of
from ibplane.analysis.running._plan import Finished, Plan
from ibplane.analysis.running._study import Study
from ibplane.analysis.running._tasks import Task
from ibplane.analysis.running._traces import Fit, Trace, Traces, described, listed, scheme_tasks
from ibplane.boundary import ib_boundary
from ibplane.estimators import entropy_of, estimate_kde, ids_of, information_of
from ibplane.schemes import Scheme

_KDE_PAIRS = 100_000_000  # past this the outer mean is over a sample, of at least _MIN_QUERIES
_MIN_QUERIES = 1000
_BLOCK_ROWS = 50_000
_MOST_THREADS = 4  # within one task; each holds a block in memory
_EMBO_CLASSES = 64  # with more, embo can take minutes
_MONTE_CARLO_SAMPLES = 200_000


def _samples(study: Study) -> Samples:
    """A task's own copy, so that what it remembers goes when the task ends."""
    return study.data.samples.take(np.arange(len(study.data)))


def _space(study: Study) -> Floats:
    return kde_space(_samples(study), study.settings.generator("embedding"))


def shuffled_labels(study: Study) -> Longs:
    """Labels in random order. Equal samples get one label, so that only the tie to the sample is lost."""
    shuffled, identities = (
        study.settings.generator("shuffle").permutation(study.data.labels),
        study.data.identities,
    )
    by_sample = shuffled[np.unique(identities, return_index=True)[1]][identities]
    return by_sample if len(np.unique(by_sample)) > 1 else shuffled


def _ids(fit: Fit, samples: Samples, n_jobs: int) -> Ints:
    """Each sample's code as a number, at each size.

    Many samples are coded in blocks, to spare memory. Threads share the blocks, since this task often ends
    last, with the other cores idle.
    """
    if len(samples) <= _BLOCK_ROWS or not fit.built_in:
        return np.array([fit.encode(samples, size).ids for size in fit.sizes], np.int32)
    hashes = np.empty((len(fit.sizes), len(samples)), np.uint64)

    def code(rows: Longs) -> None:
        block, own = samples.take(rows), copy.copy(fit)
        own.scheme = copy.deepcopy(fit.scheme)  # a scheme may keep work space
        for of_size, size in zip(hashes, fit.sizes, strict=True):
            of_size[rows] = own.encode(block, size).hashes

    blocks = np.array_split(np.arange(len(samples)), -(-len(samples) // _BLOCK_ROWS))
    thread_map(code, blocks, min(job_count(n_jobs), _MOST_THREADS))
    return np.array([ids_of(own).astype(np.int32) for own in hashes])


def _tracer(real: bool, n_jobs: int, study: Study) -> Callable[[Scheme], Trace]:
    samples, labels = _samples(study), study.data.labels if real else shuffled_labels(study)

    def trace(scheme: Scheme) -> Trace:
        # As published, a scheme may keep what only one sample has. This protocol saves no encoder.
        fit = Fit(scheme, samples, replace(study.data.target, labels=labels), keep_unique=True)
        counted = [
            {"ids": ids, "relevance": information_of(ids, labels, study.settings.correction)}
            for ids in _ids(fit, samples, n_jobs)
        ]
        return fit.trace(counted, describe=real)

    return trace


def _counted_boundary(identities: Longs, labels: Longs) -> Curve:
    joint = sparse.coo_matrix((np.ones(len(labels)), (identities, labels)))
    return curve_of(ib_boundary(joint, solver="embo" if joint.shape[1] <= _EMBO_CLASSES else "native"))


def _scored(trace: Trace, boundary: Curve, settings: Options) -> Trajectory:
    complexity, error, relevance = (
        np.array(listed(trace["points"], name)) for name in ("complexity", "error", "relevance")
    )
    points = complexity, relevance
    estimate = ipar(boundary, points, samples=_MONTE_CARLO_SAMPLES, rng=settings.generator("monte carlo"))
    return Trajectory(
        **described([trace]),
        complexity=complexity,
        relevance=relevance,
        complexity_error=error,
        ipar=defined(estimate),
        attained=defined(estimate.attained),
        ipar_error=defined(estimate.standard_error),
        ipar_exact=defined(ipar(boundary, points, "exact")),
        above_boundary=rise_above(boundary, *points),
    )


def paper_plan(study: Study, n_jobs: int) -> Plan:
    """Each scheme is fitted twice: on the real labels, and on shuffled ones."""
    fits = [
        *scheme_tasks(study, "paper", partial(_tracer, True, n_jobs)),
        *scheme_tasks(study, "shuffled", partial(_tracer, False, n_jobs)),
    ]
    space = Task(_space, "space")
    return Plan([*fits, space], fits, Task(partial(_finish, n_jobs), needs={"space": [space]}))


def _finish(n_jobs: int, study: Study, traces: Traces, space: list[Floats]) -> Finished:
    data, n, settings = study.data, len(study.data), study.settings
    points = [point for fits in traces.values() for trace in fits for point in trace["points"]]
    kde = estimate_kde(
        space[0],
        listed(points, "ids"),
        bandwidth=settings.bandwidth,
        max_queries=max(_MIN_QUERIES, _KDE_PAIRS // n),
        rng=settings.generator("kde"),
        deterministic=not any(real["facts"]["random"] for real, _ in traces.values()),
        n_jobs=min(job_count(n_jobs), _MOST_THREADS),
    )
    for point, complexity, error in zip(points, kde.information, kde.standard_error, strict=True):
        point.update(complexity=complexity, error=error)
    boundary, shuffled = (
        _counted_boundary(data.identities, one) for one in (data.labels, shuffled_labels(study))
    )
    schemes = {
        name: replace(_scored(real, boundary, settings), shuffled=_scored(twin, shuffled, settings))
        for name, (real, twin) in traces.items()
    }
    plane = Plane(
        documents=n,
        label_entropy=entropy_of(np.bincount(data.labels)),
        boundary=boundary,
        shuffled_boundary=shuffled,
        schemes=schemes,
        method={
            "bandwidth": kde.bandwidth,
            "kde_documents": kde.queries,
            "embedding_documents": min(n, SPACE_ROWS),
            "embedding_components": space[0].shape[1],
            "monte_carlo_samples": _MONTE_CARLO_SAMPLES,
        },
    )
    return Finished(plane, [*kde.doubts, *paper_warnings(plane)])
