"""The paper protocol: fit and measure on the same documents, beside a twin with shuffled labels."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
from ibplane.analysis.running._scheme_steps import Finished, Fit, Outcomes, Trace, described, scheme_tasks
from ibplane.analysis.running._study import Study
from ibplane.analysis.running._tasks import Rows, Step, Task
from ibplane.boundary import ib_boundary
from ibplane.estimators import entropy_of, estimate_kde, ids_of, information_of
from ibplane.schemes import BuiltIn, Scheme

_KDE_PAIRS = 100_000_000  # past this the outer mean is over a sample, of at least _MIN_QUERIES
_MIN_QUERIES = 1000
_BLOCK_ROWS = 50_000
_MOST_THREADS = 4  # within one task; each holds a block in memory
_EMBO_CLASSES = 64  # with more, embo can take minutes
_MONTE_CARLO_SAMPLES = 200_000


@dataclass(frozen=True, kw_only=True, eq=False)
class _Counted(Trace):
    ids: Ints  # of shape (n_sizes, n)
    relevance: Floats


def _samples(study: Study) -> Samples:
    """A task's own copy, so that what it remembers goes when the task ends."""
    return study.data.samples.take(np.arange(len(study.data)))


def _space(study: Study, samples: Samples) -> Rows:
    return Rows(kde_space(samples, study.settings.generator("embedding")))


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
    if len(samples) <= _BLOCK_ROWS or not isinstance(fit.scheme, BuiltIn):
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


def _trace(real: bool, n_jobs: int, study: Study, scheme: Scheme, samples: Samples) -> _Counted:
    labels = study.data.labels if real else shuffled_labels(study)
    if isinstance(scheme, BuiltIn):
        scheme.keep_unique = True  # as published; this protocol saves no encoder
    fit = Fit(scheme, samples, replace(study.data.target, labels=labels), describe=real)
    ids = _ids(fit, samples, n_jobs)
    relevance = [information_of(one, labels, study.settings.correction) for one in ids]
    return _Counted(**fit.facts(), ids=ids, relevance=np.array(relevance))


def _counted_boundary(identities: Longs, labels: Longs) -> Curve:
    joint = sparse.coo_matrix((np.ones(len(labels)), (identities, labels)))
    return curve_of(ib_boundary(joint, solver="embo" if joint.shape[1] <= _EMBO_CLASSES else "native"))


def _scored(
    settings: Options, scheme: Scheme, trace: _Counted, complexity: Floats, error: Floats, boundary: Curve
) -> Trajectory:
    points = complexity, trace.relevance
    estimate = ipar(boundary, points, samples=_MONTE_CARLO_SAMPLES, rng=settings.generator("monte carlo"))
    return Trajectory(
        **described(scheme, [trace]),
        complexity=points[0],
        relevance=points[1],
        complexity_error=error,
        ipar=defined(estimate),
        attained=defined(estimate.attained),
        ipar_error=defined(estimate.standard_error),
        ipar_exact=defined(ipar(boundary, points, "exact")),
        above_boundary=rise_above(boundary, *points),
    )


class PaperRun:
    """Each scheme is fitted twice: on the real labels, and on shuffled ones."""

    def __init__(self, study: Study, n_jobs: int = 1) -> None:
        real, twin = (partial(_trace, is_real, n_jobs) for is_real in (True, False))
        real_tasks, self._real = scheme_tasks(study, "paper", _samples, real, _Counted)
        twin_tasks, self._twin = scheme_tasks(study, "shuffled", _samples, twin, _Counted)
        self._n_jobs = n_jobs
        self._space = Step(_space, study.key("space"))
        self.tasks = [*real_tasks, *twin_tasks, Task([self._space], _samples)]
        self.steps = {name: [self._real[name], self._twin[name]] for name in self._real}

    def last_step(self, outcomes: Outcomes, names: Sequence[str]) -> Step:
        real, twin = ({name: outcomes[steps[name]] for name in names} for steps in (self._real, self._twin))
        return Step(partial(_finish, outcomes[self._space].values, real, twin, self._n_jobs))


def _finish(
    points: Floats, real: dict[str, _Counted], twin: dict[str, _Counted], n_jobs: int, study: Study, _: object
) -> Finished:
    data, n, traces = study.data, len(study.data), [one for name in real for one in (real[name], twin[name])]
    kde = estimate_kde(
        points,
        [ids for trace in traces for ids in trace.ids],
        bandwidth=study.settings.bandwidth,
        max_queries=max(_MIN_QUERIES, _KDE_PAIRS // n),
        rng=study.settings.generator("kde"),
        deterministic=not any(trace.random for trace in real.values()),
        n_jobs=min(job_count(n_jobs), _MOST_THREADS),
    )
    owners = np.repeat(np.arange(len(traces)), [len(trace.ids) for trace in traces])
    boundary, shuffled = (
        _counted_boundary(data.identities, one) for one in (data.labels, shuffled_labels(study))
    )

    def scored(scheme: Scheme, trace: _Counted, curve: Curve) -> Trajectory:
        own = owners == traces.index(trace)
        return _scored(study.settings, scheme, trace, kde.information[own], kde.standard_error[own], curve)

    schemes = {
        one.name: replace(
            scored(one, real[one.name], boundary), shuffled=scored(one, twin[one.name], shuffled)
        )
        for one in study.schemes
        if one.name in real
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
            "embedding_components": points.shape[1],
            "monte_carlo_samples": _MONTE_CARLO_SAMPLES,
        },
    )
    return Finished(plane, [*kde.doubts, *paper_warnings(plane)])
