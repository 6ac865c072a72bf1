"""A process that is forked while another thread holds a lock."""

import contextlib
import multiprocessing
import sys
import threading
import types

import pytest

import kugiri
from kugiri.annotation.database import DatabaseError
from kugiri.util import concurrency

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
TIMEOUT = 30


def assert_succeeds_in_child(function):
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join(TIMEOUT)
    exit_code = child.exitcode
    child.kill()
    assert exit_code == 0


@contextlib.contextmanager
def pause_thread(function):
    """Run `function(pause)` in a thread, which stays inside `pause()` until the block ends."""
    paused, resumed = threading.Event(), threading.Event()
    thread = threading.Thread(target=function, args=[lambda: (paused.set(), resumed.wait(TIMEOUT))])
    thread.start()
    try:
        assert paused.wait(TIMEOUT)
        yield resumed
    finally:
        resumed.set()
        thread.join()


def test_a_child_analyzes_while_a_parent_thread_is_inside_a_cached_property(small_segmenter):
    def compute_probabilities(pause):
        predictor = types.SimpleNamespace(predict_gap_probabilities=lambda text, gap_constraints: pause())
        return kugiri.Doc("甲乙", predictor=predictor).gap_probabilities

    with pause_thread(compute_probabilities):
        assert_succeeds_in_child(lambda: small_segmenter("甲乙").gap_probabilities)


def test_a_child_segments_while_a_parent_thread_holds_the_analyzer_lock(small_segmenter):
    nlp = kugiri.Analyzer(small_segmenter.file)
    nlp.add_word("甲乙丙")

    def hold_lock(pause):
        with nlp._lock:
            pause()

    with pause_thread(hold_lock):
        assert_succeeds_in_child(lambda: nlp.cut("甲乙丙").index("甲乙丙"))


def test_a_child_cannot_join_a_transaction_of_its_parent(small_segmenter, tmp_path):
    def hold_transaction(pause):
        with project.database.write_transaction():
            project.add_text(["甲乙"])
            pause()

    def add_in_child():
        with pytest.raises(DatabaseError, match="forked"):
            project.add_text(["丙丁"])
        project.close()

    with kugiri.Project(tmp_path / "project", small_segmenter) as project:
        with pause_thread(hold_transaction):
            assert_succeeds_in_child(add_in_child)
        assert list(project.sentences) == ["甲乙"]


def test_a_fork_waits_for_a_lazy_import(tmp_path, monkeypatch):
    (tmp_path / "slow_module.py").write_text("import sys\nsys.pause_import()\nVALUE = 1\n")
    monkeypatch.syspath_prepend(tmp_path)

    def import_lazily(pause):
        monkeypatch.setattr(sys, "pause_import", pause, raising=False)
        exec("import slow_module", {"__name__": "kugiri.example"})

    with pause_thread(import_lazily) as resumed:
        monkeypatch.setattr(concurrency.time, "sleep", lambda seconds: resumed.set())
        assert_succeeds_in_child(lambda: __import__("slow_module").VALUE)
    del sys.modules["slow_module"]


def test_threads_get_the_same_cached_value():
    barrier = threading.Barrier(2)

    class Holder:
        @concurrency.cached_property
        def value(self):
            barrier.wait(TIMEOUT)
            return object()

    holder, values = Holder(), []
    thread = threading.Thread(target=lambda: values.append(holder.value))
    thread.start()
    values.append(holder.value)
    thread.join()
    assert values[0] is values[1] is holder.value
