"""The thread pool, and the estimators as threads, forks and Ctrl-C meet them."""

import multiprocessing
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.random import default_rng
from threadpoolctl import threadpool_limits

import byhand
from byhand import KMeans, KNeighborsClassifier
from byhand.estimators import threads
from byhand.estimators.distances import WIDTH, pairwise
from byhand.estimators.kmeans import lloyd
from byhand.estimators.neighbours.brute import BruteForce


def everything():
    """The bytes of every kind of result, on data big enough to be shared out."""
    rng = default_rng(0)
    X, y = rng.normal(size=(30_000, 20)), rng.integers(0, 3, 30_000)
    clusters = KMeans(12, n_init=1, max_iter=5, random_state=0).fit(
        X, sample_weight=X[:, 0] ** 2
    )
    results = [clusters.cluster_centers_, clusters.labels_, np.array(clusters.inertia_)]
    results.append(byhand.silhouette_samples(X[:3000], y[:3000]))
    for d in 3, 20:
        model = KNeighborsClassifier(4, weights="distance").fit(X[:, :d], y)
        results += [
            *model.kneighbors(X[:30, :d] + 1),  # so few that threads share the rows
            model.predict_proba(X[:700, :d] + 1),
            *model.kneighbors(X[:700, :d]),
        ]
    return [result.tobytes() for result in results]


def test_bit_identical_on_any_number_of_threads(monkeypatch):
    results = []
    for count in "1", "2", "7":
        monkeypatch.setenv("NUMBA_NUM_THREADS", count)
        results.append(everything())
    assert results[0] == results[1] == results[2]


def test_calls_from_several_threads():
    with ThreadPoolExecutor(3) as pool:
        jobs = [pool.submit(everything) for _ in range(3)]
    assert [job.result() for job in jobs] == [everything()] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="fork is the default only on Linux")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_calls_after_a_fork():
    expected = everything()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(everything).get(timeout=120) == expected


def distances(pool, X, Y, out, cycles):
    return pairwise(pool, len(X) // WIDTH, float(cycles), X, 0 * X[0], Y, out)


@pytest.mark.parametrize("size", [1, 2, 5])
def test_many_short_jobs_each_cover_every_row(size):
    pool, rng = threads.new_pool(os.getpid(), size), default_rng(size)
    for job in range(3000):
        X = np.full((WIDTH * rng.integers(1, 20), 1), job + 1.0)
        out = np.zeros(X.shape)
        distances(pool, X, np.zeros((1, 1)), out, 1e6)
        assert np.array_equal(out, X)


def test_a_sleeping_worker_wakes_and_takes_part():
    (job, worker) = pool = threads.new_pool(os.getpid(), 2)
    X, out = np.ones((400 * WIDTH, 100)), np.empty((400 * WIDTH, 100))

    def helps():
        while not worker[threads.ASLEEP]:
            time.sleep(0.001)
        distances(pool, X, X[:100], out, 1e7)
        return job[threads.FRONT] < job[threads.PIECES]

    assert any(helps() for _ in range(200))  # a busy machine may keep it waiting


def test_threadpool_limits_are_honoured(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    for limit in 1, 2:
        with threadpool_limits(limit):
            assert len(threads.pool_for(cycles=1e8)) == limit


def test_a_piece_that_runs_out_of_memory_raises():
    X, too_many = np.empty((8 * WIDTH, 0)), np.empty((2**50, 0))
    with pytest.raises(MemoryError):
        distances(threads.new_pool(os.getpid(), 2), X, too_many, X, 1e6)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no interval timers")
def test_a_signal_stops_a_long_job_and_leaves_the_pool_usable():
    def handler(*_):
        raise TimeoutError

    pool, X = threads.new_pool(os.getpid(), 2), np.ones((300 * WIDTH, 2000))
    Y, out = np.zeros((1000, 2000)), np.zeros((len(X), 1000))
    distances(pool, X[:WIDTH], Y, out, 0)
    before = signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
    with pytest.raises(TimeoutError):
        distances(pool, X, Y, out, 1e10)
    signal.signal(signal.SIGVTALRM, before)
    assert not out.all() and not pool[0, threads.BUSY]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no interval timers")
def test_a_signal_stops_lloyds_algorithm_between_short_rounds(monkeypatch):
    def handler(*_):
        raise TimeoutError

    def new_run_with_alarm(data, start, cycles):
        assert cycles < threads.LONGEST_PIECE  # or the pool itself would notice
        runs.append(new_run(data, start, cycles))
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001)
        return runs[-1]

    X = default_rng(0).normal(size=(200_000, 6))
    model = KMeans(50, init=X[:50], tol=0, max_iter=10_000)
    model.fit(X[:100])  # This compiles it.
    runs = []
    new_run = lloyd.new_run
    monkeypatch.setattr(lloyd, "new_run", new_run_with_alarm)
    before = signal.signal(signal.SIGVTALRM, handler)
    with pytest.raises(TimeoutError):
        model.fit(X)
    signal.signal(signal.SIGVTALRM, before)
    # Python would raise after a finished run too, but then no point would be moving.
    assert runs[0].counts[:, lloyd.MOVED].sum() > 0


def test_a_wide_manhattan_search_returns_to_python_often(monkeypatch):
    """Brute force notices Ctrl-C only between batches, so each must be short."""
    X, sizes = default_rng(0).normal(size=(10_000, 800)), []
    model = KNeighborsClassifier(metric="manhattan").fit(X, X[:, 0] > 0)

    def interrupt(finder, queries, reach, room):
        sizes.append(len(queries) * X.size)
        raise KeyboardInterrupt

    monkeypatch.setattr(BruteForce, "search", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.predict(X)
    assert sizes[0] <= 1e10
