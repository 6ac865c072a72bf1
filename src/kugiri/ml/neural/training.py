"""Training the student network with PyTorch, resumably."""

import hashlib
import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from kugiri.errors import KugiriError
from kugiri.ml.neural.encoder import UNKNOWN_ROW, group_sequences
from kugiri.ml.neural.network import Batch, StudentNetwork
from kugiri.ml.neural.tree_head import MAX_HEAD_DISTANCE
from kugiri.text.constants import ROOT
from kugiri.util.outputs import FileKind, open_atomic_writer

LEARNING_RATE = 5e-3
ADAM_BETAS = (0.9, 0.98)
WEIGHT_DECAY = 0.02
MAX_GRADIENT_NORM = 2.0
# The learning rate rises over this fraction of the steps, and then falls linearly to zero.
WARMUP_FRACTION = 0.05
# A batch has up to MAX_BATCH_TOKENS tokens, and fewer where an epoch would have less than MIN_EPOCH_STEPS steps.
MAX_BATCH_TOKENS = 2000
MIN_BATCH_TOKENS = 100
MIN_EPOCH_STEPS = 200
# A checkpoint is written and progress is reported at this interval, and at the end of each epoch.
CHECKPOINT_INTERVAL_SECONDS = 60


@dataclass(frozen=True)
class StudentData:
    """The inputs and targets of all tokens. A target below ROOT is unannotated."""

    rows: NDArray[np.int32]  # [token_count, feature_count]
    heads: NDArray[np.int32]  # a token index or ROOT
    relations: NDArray[np.int32]
    entity_states: NDArray[np.int32]  # [token_count, 2]
    sequences: Sequence[range]  # what an epoch visits, with repetitions
    row_count: int
    relation_count: int
    entity_state_count: int

    def compute_digest(self) -> str:
        digest = hashlib.sha256(repr((self.sequences, self.relation_count, self.entity_state_count)).encode())
        for array in (self.rows, self.heads, self.relations, self.entity_states):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:16]

    def build_batch(self, sequences: Sequence[range], device: torch.device) -> Batch:
        """An arc that leaves its sequence or the window counts as unannotated."""
        starts = np.array([[sequence.start] for sequence in sequences])
        lengths = np.array([[len(sequence)] for sequence in sequences])
        positions = np.arange(lengths.max())
        mask = positions < lengths
        tokens = np.where(mask, starts + positions, 0)
        heads = np.where(self.heads[tokens] == ROOT, tokens, self.heads[tokens]) - starts
        has_arc = mask & (heads >= 0) & (heads < lengths) & (np.abs(heads - positions) <= MAX_HEAD_DISTANCE)
        arrays = (
            np.where(mask[:, :, None], self.rows[tokens], UNKNOWN_ROW).astype(np.int64),
            mask,
            np.where(has_arc, heads, -1).astype(np.int64),
            np.where(has_arc, self.relations[tokens], -1).astype(np.int64),
            np.where(mask[:, :, None], self.entity_states[tokens], -1).astype(np.int64),
        )
        return Batch(*(torch.from_numpy(array).to(device) for array in arrays))


def shuffle_batches(sequences: Sequence[range], seed: Sequence[int]) -> list[list[range]]:
    """Return one epoch's batches, each of sequences of similar length. Their number does not depend on `seed`."""
    rng = np.random.default_rng(seed)
    token_count = min(max(sum(map(len, sequences)) // MIN_EPOCH_STEPS, MIN_BATCH_TOKENS), MAX_BATCH_TOKENS)
    batches = list(group_sequences([sequences[index] for index in rng.permutation(len(sequences))], token_count))
    return [batches[index] for index in rng.permutation(len(batches))]


def load_checkpoint(path: Path, network: StudentNetwork, optimizer: torch.optim.Optimizer) -> int:
    """Restore `network` and `optimizer`, and return the number of completed steps."""
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        network.load_state_dict(checkpoint["network"])
        optimizer.load_state_dict(checkpoint["optimizer"])
        return int(checkpoint["step"])
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, TypeError, ValueError):
        raise KugiriError(f"the checkpoint {path} cannot be read; delete it to train from the start") from None


def save_checkpoint(path: Path, network: StudentNetwork, optimizer: torch.optim.Optimizer, step: int) -> None:
    with open_atomic_writer(path, FileKind.OTHER) as stream:
        torch.save({"network": network.state_dict(), "optimizer": optimizer.state_dict(), "step": step}, stream)


def train_network(
    data: StudentData, epochs: int, seed: int, work_directory: Path, progress: Callable[[str], None]
) -> StudentNetwork:
    """Train a network, on a GPU if there is one. A checkpoint of the same data, `epochs` and `seed` is resumed."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    checkpoint_path = work_directory / f"checkpoint-{data.compute_digest()}-{epochs}-{seed}.pt"
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = StudentNetwork(data.row_count, data.relation_count, data.entity_state_count).to(device)
        optimizer = torch.optim.AdamW(network.parameters(), betas=ADAM_BETAS, weight_decay=WEIGHT_DECAY, fused=True)
        epoch_steps = len(shuffle_batches(data.sequences, [seed, 0]))
        step_count = epochs * epoch_steps
        progress(f"network: {data.row_count:,} embeddings, {step_count:,} steps on {device.type}")
        completed_steps = 0
        if checkpoint_path.exists():
            completed_steps = load_checkpoint(checkpoint_path, network, optimizer)
            progress(f"network: resuming after step {completed_steps:,}")
        batches = chain.from_iterable(shuffle_batches(data.sequences, [seed, epoch]) for epoch in range(epochs))
        losses = []
        checkpoint_time = time.monotonic()
        for step, sequences in enumerate(batches, 1):
            if step <= completed_steps:
                continue
            # Each step has its own seed, so that a resumed run has the same dropout masks.
            torch.manual_seed(seed * step_count + step)
            rate_factor = min(step / (WARMUP_FRACTION * step_count), 1 - (step - 1) / step_count)
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * rate_factor
            optimizer.zero_grad()
            loss = network.compute_loss(data.build_batch(sequences, device))
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)
            optimizer.step()
            losses.append(loss.item())
            if step % epoch_steps == 0 or time.monotonic() - checkpoint_time > CHECKPOINT_INTERVAL_SECONDS:
                save_checkpoint(checkpoint_path, network, optimizer, step)
                progress(f"network: step {step:,} of {step_count:,}, loss {np.mean(losses):.3f}")
                losses = []
                checkpoint_time = time.monotonic()
    return network.cpu().eval()
