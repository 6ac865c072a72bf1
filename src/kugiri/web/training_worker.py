"""The background thread that retrains the model. `annotation.retraining_config` has its schedule."""

import logging
import threading

from kugiri.annotation.project import Project
from kugiri.annotation.records import QUERY_COMPONENTS
from kugiri.annotation.retraining_config import DOWNSTREAM_RETRAIN_DELAY_SECONDS, RETRAIN_POLL_INTERVAL_SECONDS
from kugiri.errors import KugiriError


class TrainingWorker(threading.Thread):
    """Retrains the annotated components and ranks queries after each write, and retrains the others when idle.

    Attributes:
        error_message: Why the last retraining failed, or None if it succeeded.
    """

    def __init__(self, project: Project) -> None:
        super().__init__(name="kugiri-training", daemon=True)
        project.updater.records_diffs = True
        self.error_message: str | None = None
        self._project = project
        self._active_component = QUERY_COMPONENTS[0]
        self._wakeup_event = threading.Event()
        self._stop_event = threading.Event()

    def notify(self) -> None:
        """Signal that the project has changed. This preempts low-priority work."""
        self._wakeup_event.set()

    def set_active_component(self, component: str) -> None:
        """Choose the component whose queries are ranked after each retraining."""
        if component != self._active_component:
            self._active_component = component
            self.notify()

    def stop(self) -> None:
        self._stop_event.set()
        self.notify()
        self.join()

    def run(self) -> None:
        processed_state = None
        while not self._stop_event.is_set():
            self._wakeup_event.clear()
            try:
                state = self._project.repository.get_snapshot().revision, self._active_component
                if state != processed_state:
                    processed_state = state
                    self._retrain_and_rank()
                    self.error_message = None
            except KugiriError as error:
                self.error_message = str(error)
            except Exception:  # The answers are stored, and undoing one may fix the failure, so the thread continues.
                logging.getLogger("kugiri").exception("retraining failed")
                self.error_message = "retraining failed; the server's log has the details"
            self._wakeup_event.wait(RETRAIN_POLL_INTERVAL_SECONDS)

    def _retrain_and_rank(self) -> None:
        updater = self._project.updater
        updater.retrain(all_components=False)
        updater.rank_queries(self._active_component, is_preempted=self._wakeup_event.is_set)
        for component in QUERY_COMPONENTS:
            if not self._wakeup_event.is_set() and component not in updater.query_queue.rankings:
                updater.rank_queries(component)
        was_notified = self._wakeup_event.wait(DOWNSTREAM_RETRAIN_DELAY_SECONDS)
        if not was_notified:
            updater.retrain()
