"""The state of an encoder's training run, saved in the format of a model file."""

from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import nn

from kugiri.errors import KugiriError, ModelError
from kugiri.serialization.model_file import NEURAL_FORMAT_VERSION, InMemoryModelFile, ModelFile, encode_arrays

STATE_KEY = "checkpoint.config"
BEST_PREFIX = "best."
# The tensors that AdamW keeps for each parameter.
OPTIMIZER_FIELDS = ("step", "exp_avg", "exp_avg_sq")


@dataclass
class TrainingState:
    """How far a run is. `best_arrays` is the network after `best_epoch`, or empty without a development set."""

    step: int = 0
    best_epoch: int = 0
    best_score: float = -1.0
    best_arrays: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Checkpoint:
    """The checkpoint file of one run. `fingerprint` is a hash of the run's data and options."""

    path: Path
    fingerprint: str
    network: nn.Module
    optimizer: torch.optim.Optimizer

    def save(self, state: TrainingState) -> None:
        """Replace the file atomically."""
        contents: dict[str, object] = {BEST_PREFIX + key: value for key, value in state.best_arrays.items()}
        contents[STATE_KEY] = [self.fingerprint, state.step, state.best_epoch, state.best_score]
        for name, parameter in self.network.named_parameters():
            # The optimizer has no state for a parameter that has never been updated.
            if self.optimizer.state.get(parameter):
                contents[f"weights.{name}"] = parameter.detach().cpu().numpy()
                for key in OPTIMIZER_FIELDS:
                    contents[f"{key}.{name}"] = self.optimizer.state[parameter][key].cpu().numpy()
        InMemoryModelFile(encode_arrays(contents), format_version=NEURAL_FORMAT_VERSION).save(self.path)

    def restore(self) -> TrainingState:
        """Load the weights and the optimizer's state, if the file exists.

        Raises:
            KugiriError: The file is not a checkpoint of this run.
        """
        if not self.path.exists():
            return TrainingState()
        file = ModelFile.open(self.path) if ModelFile.is_model_file(self.path) else None
        if file is None or STATE_KEY not in file.keys:
            raise ModelError(f"{self.path} is not a checkpoint, and would be lost; choose another checkpoint file")
        fingerprint, step, best_epoch, best_score = file.get_json(STATE_KEY)
        if fingerprint != self.fingerprint:
            raise KugiriError(
                f"{self.path} is the checkpoint of a run with other corpora or options;"
                " repeat that run to resume it, or delete the file to start again"
            )
        for name, parameter in self.network.named_parameters():
            if f"weights.{name}" in file.keys:
                parameter.detach().copy_(torch.tensor(file.get_ndarray(f"weights.{name}")))
                self.optimizer.state[parameter] = {
                    key: torch.tensor(file.get_ndarray(f"{key}.{name}"), device=parameter.device)
                    for key in OPTIMIZER_FIELDS
                }
        best_arrays = {key.removeprefix(BEST_PREFIX): value for key, value in file.get_arrays(BEST_PREFIX).items()}
        return TrainingState(step, best_epoch, best_score, dict(best_arrays))
