"""The options of fine-tuning an encoder. Importing this module does not import PyTorch."""

from dataclasses import dataclass
from pathlib import Path

from kugiri.errors import KugiriError
from kugiri.serialization.model_file import check_model_output
from kugiri.util.files import STANDARD_STREAM, FilePath
from kugiri.util.outputs import FileKind

DEFAULT_ENCODER_RATE = 1e-4
MAX_ENCODER_RATE = 0.1
CHECKPOINT_SUFFIX = ".checkpoint"


@dataclass(frozen=True)
class EncoderConfig:
    """The encoder's keyword arguments of `kugiri.train`.

    Attributes:
        name: A Hugging Face model's name or directory.
        layer_count: The number of its lowest layers that are kept, or None for all.
        frozen_layer_count: The number of its lowest layers that are not trained.
        learning_rate: The peak learning rate of its layers.
        epochs: The number of epochs, or None to choose it by the size of the corpus.
        stop_early: Whether the development score selects the epoch.
        seed: The seed of the heads' initial weights, of shuffling and of dropout.
        checkpoint: The file that training saves its state in and resumes from, or None.

    Raises:
        KugiriError: A value is out of range.
    """

    name: str
    layer_count: int | None
    frozen_layer_count: int
    learning_rate: float
    epochs: int | None
    stop_early: bool
    seed: int
    checkpoint: Path | None

    def __post_init__(self) -> None:
        if self.layer_count is not None and self.layer_count < 1:
            raise KugiriError(f"encoder_layers must be at least 1, not {self.layer_count}")
        if self.frozen_layer_count < 0:
            raise KugiriError(f"frozen_layers must be at least 0, not {self.frozen_layer_count}")
        if not 0 < self.learning_rate <= MAX_ENCODER_RATE:
            raise KugiriError(f"encoder_rate must be above 0 and at most {MAX_ENCODER_RATE}, not {self.learning_rate}")


def resolve_checkpoint(checkpoint: FilePath | None, output: FilePath | None) -> Path | None:
    """Return the checkpoint's path. By default it is beside `output`, if that is a regular file or a new one."""
    if checkpoint is None:
        if output is None or output == STANDARD_STREAM or (Path(output).exists() and not Path(output).is_file()):
            return None
        return Path(f"{output}{CHECKPOINT_SUFFIX}")
    if output is not None and Path(checkpoint).resolve() == Path(output).resolve():
        raise KugiriError(f"{checkpoint} is both the checkpoint and the output; choose another checkpoint file")
    check_model_output(checkpoint, FileKind.ANALYZER)
    return Path(checkpoint).absolute()
