"""The training loop of an encoder and its heads."""

import hashlib
import math
import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from statistics import fmean

import torch

from kugiri.analyzer import split_into_batches
from kugiri.errors import KugiriError
from kugiri.ml.transformer.pretrained import get_device
from kugiri.pipeline.transformer.network import Network
from kugiri.training.encoder_checkpoint import Checkpoint, TrainingState
from kugiri.training.encoder_config import EncoderConfig
from kugiri.training.encoder_examples import Example, compute_loss

# The characters in one step.
BATCH_LENGTH = 400
HEAD_LEARNING_RATE = 1.5e-3
ADAM_BETAS = (0.9, 0.98)
WARMUP_SHARE = 0.06
MAX_GRADIENT_NORM = 1.0
# By default, a small corpus gets more than `MIN_DEFAULT_EPOCHS`, until the run has this many steps.
MIN_DEFAULT_STEPS = 500
MIN_DEFAULT_EPOCHS = 5
MAX_DEFAULT_EPOCHS = 30
# Training stops after this many epochs without a better development score, but not before half of its steps.
MAX_EPOCHS_WITHOUT_IMPROVEMENT = 3
PROGRESS_INTERVAL_SECONDS = 30
CHECKPOINT_INTERVAL_SECONDS = 300

# Returns the development scores by metric, given the arrays of a network.
Evaluator = Callable[[dict[str, object]], Mapping[str, float]]


def create_batches(examples: Sequence[Example], seed: str) -> list[list[Example]]:
    """Return batches of examples of similar length, in random order. Their number does not depend on `seed`."""
    rng = random.Random(seed)
    ordered = sorted(examples, key=lambda example: (len(example.text), rng.random()))
    batches = list(split_into_batches(ordered, lambda example: len(example.text), BATCH_LENGTH))
    rng.shuffle(batches)
    return batches


class EncoderTrainer:
    """One run. Each step's batch and dropout depend only on the seed and its index, so resuming changes no result."""

    def __init__(
        self, network: Network, examples: Sequence[Example], config: EncoderConfig, progress: Callable[[str], None]
    ) -> None:
        self.device = get_device()
        self.network = network.to(self.device).train()
        self.examples = examples
        self.config = config
        self.progress = progress
        self.epoch_steps = len(create_batches(examples, str(config.seed)))
        default_epochs = max(math.ceil(MIN_DEFAULT_STEPS / self.epoch_steps), MIN_DEFAULT_EPOCHS)
        self.epoch_count = config.epochs or min(default_epochs, MAX_DEFAULT_EPOCHS)
        self.step_count = self.epoch_count * self.epoch_steps
        pretrained = set(network.encoder.transformer.parameters())
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        groups = [
            {"params": [value for value in self.parameters if (value in pretrained) == is_pretrained], "peak_lr": rate}
            for is_pretrained, rate in ((True, config.learning_rate), (False, HEAD_LEARNING_RATE))
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=ADAM_BETAS, fused=True)

    def train(self, evaluate: Evaluator | None, dev_texts: Sequence[str]) -> dict[str, object]:
        """Return the arrays of the network after its best epoch, or without `evaluate` after its last."""
        config = self.config
        checkpoint = None
        state = TrainingState()
        if config.checkpoint:
            checkpoint = Checkpoint(
                config.checkpoint, self.compute_fingerprint(dev_texts), self.network, self.optimizer
            )
            state = checkpoint.restore()
        self.progress(
            f"encoder: {', '.join(self.network.components)}; {len(self.examples):,} sentences,"
            f" {self.epoch_count} epochs of {self.epoch_steps:,} steps, on {self.device.type}"
        )
        if state.step:
            self.progress(f"encoder: resuming after step {state.step:,} from {config.checkpoint}")
        first_step = state.step
        start_time = progress_time = checkpoint_time = time.monotonic()
        batches: list[list[Example]] = []
        losses = []
        while not self.is_finished(state):
            epoch, batch_index = divmod(state.step, self.epoch_steps)
            if batch_index == 0 or not batches:
                batches = create_batches(self.examples, f"{config.seed} {epoch}")
            losses.append(self.run_step(state.step, batches[batch_index]))
            state.step += 1
            is_epoch_end = batch_index + 1 == self.epoch_steps
            if is_epoch_end and evaluate:
                self.evaluate_epoch(state, evaluate)
            now = time.monotonic()
            is_checkpoint_due = is_epoch_end or now - checkpoint_time > CHECKPOINT_INTERVAL_SECONDS
            if checkpoint and is_checkpoint_due:
                checkpoint.save(state)
                checkpoint_time = now
            if is_epoch_end or now - progress_time > PROGRESS_INTERVAL_SECONDS:
                remaining_seconds = (now - start_time) / (state.step - first_step) * (self.step_count - state.step)
                self.progress(
                    f"encoder: epoch {epoch + 1}, step {state.step:,} of {self.step_count:,},"
                    f" loss {fmean(losses):.3f}, {timedelta(seconds=round(remaining_seconds))} remaining"
                )
                progress_time = now
                losses = []
        if state.best_arrays:
            self.progress(f"encoder: keeping epoch {state.best_epoch}")
        return state.best_arrays or self.network.to_arrays()

    def compute_fingerprint(self, dev_texts: Sequence[str]) -> str:
        digest = hashlib.sha256(ascii((replace(self.config, checkpoint=None), self.network.components)).encode())
        for item in (*self.examples, *dev_texts):
            digest.update(ascii(item).encode())
        return digest.hexdigest()

    def is_finished(self, state: TrainingState) -> bool:
        stale_epoch_count = state.step // self.epoch_steps - state.best_epoch
        has_converged = state.best_arrays and stale_epoch_count >= MAX_EPOCHS_WITHOUT_IMPROVEMENT
        return state.step >= self.step_count or bool(has_converged and 2 * state.step >= self.step_count)

    def run_step(self, step: int, batch: Sequence[Example]) -> float:
        """Update the weights, and return the loss per token."""
        torch.manual_seed(random.Random(f"{self.config.seed} step {step}").getrandbits(63))
        warmup_steps = WARMUP_SHARE * self.step_count
        rate_factor = min((step + 1) / warmup_steps, (self.step_count - step) / (self.step_count - warmup_steps), 1)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * rate_factor
        loss = compute_loss(self.network, batch)
        torch.autograd.backward(loss / BATCH_LENGTH)
        if not torch.nn.utils.clip_grad_norm_(self.parameters, MAX_GRADIENT_NORM).isfinite():
            raise KugiriError(f"training diverged at step {step + 1:,}; lower encoder_rate")
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.item() / sum(len(example.offsets) for example in batch)

    def evaluate_epoch(self, state: TrainingState, evaluate: Evaluator) -> None:
        epoch = state.step // self.epoch_steps
        arrays = self.network.to_arrays()
        scores = evaluate(arrays)
        summary = ", ".join(f"{metric} {100 * score:.2f}" for metric, score in scores.items())
        self.progress(f"encoder: development F1 after epoch {epoch}: {summary}")
        mean_score = fmean(scores.values())
        if self.config.stop_early and mean_score >= state.best_score:
            state.best_epoch, state.best_score, state.best_arrays = epoch, mean_score, arrays
