"""The interfaces that the linear and the neural back end implement."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from kugiri.proofread.classifier.calibration import FloatArray, IndexArray
from kugiri.proofread.text_blocks import Context
from kugiri.serialization.model_file import ModelContents
from kugiri.text.doc import Doc

# The names of the back ends, as options and model files spell them.
LINEAR_BACKEND = "linear"
NEURAL_BACKEND = "neural"
# Maps a sentence's index and a level to each token's non-negative contribution to that level.
SaliencyFunction = Callable[[int, int], FloatArray]


class SentenceClassifier(Protocol):
    """A trained back end."""

    def predict(self, contexts: Sequence[Context], docs: Sequence[Doc]) -> tuple[FloatArray, SaliencyFunction]:
        """Return uncalibrated scores [sentences, levels], and a function that explains them."""


class TrainingRun(Protocol):
    """One model in training. `rows` are indices into the labels that its back end was prepared with."""

    def train_epoch(self, rows: IndexArray) -> None: ...

    def compute_scores(self, rows: IndexArray) -> FloatArray: ...

    def to_arrays(self) -> ModelContents:
        """Return a snapshot of the current weights, for a model file."""


class Backend(NamedTuple):
    """A back end that has preprocessed all labels."""

    start_run: Callable[[int], TrainingRun]  # takes a seed
    default_epochs: int
    default_patience: int
    # Whether to train again on all pages, once the validation pages have determined the number of epochs.
    refit: bool = False
