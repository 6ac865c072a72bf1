"""The neural back end: fine-tunes an encoder's last layer and a linear head. Attention gives token saliency."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from kugiri.proofread.classifier.base import Backend, SaliencyFunction
from kugiri.proofread.classifier.calibration import FloatArray, IndexArray
from kugiri.proofread.labels import LEVELS, Label
from kugiri.proofread.text_blocks import Context
from kugiri.serialization.model_file import ModelContents, ModelFile
from kugiri.text.doc import Doc
from kugiri.text.normalization import ASCII_LOWERCASE_TABLE
from kugiri.util.concurrency import ForkSafeLock
from kugiri.util.optional_imports import require_extra

require_extra("neural", "the neural back end", "torch", "transformers")

import torch  # noqa: E402
from torch import nn  # noqa: E402

from kugiri.proofread.classifier.encoder import Encoder  # noqa: E402

ARRAY_PREFIX = "levels.neural."
DEFAULT_EPOCHS = 50
DEFAULT_PATIENCE = 15
BATCH_SIZE = 64
# In training, this many batches at a time are sorted by length.
BATCHES_PER_BUCKET = 8
LEARNING_RATES = {"layer": 5e-5, "head": 1e-3}
# Characters that may lie between two consecutive subwords, such as those of an unknown token.
MAX_SUBWORD_GAP = 8


def iter_batches(rows: IndexArray, token_ids: Sequence[list[int]], batches_per_bucket: int) -> Iterator[list[int]]:
    """Split `rows` into batches. Each bucket of batches is sorted by length, to reduce padding."""
    bucket_size = batches_per_bucket * BATCH_SIZE
    for bucket_start in range(0, len(rows), bucket_size):
        bucket = sorted(rows[bucket_start : bucket_start + bucket_size].tolist(), key=lambda row: len(token_ids[row]))
        for start in range(0, len(bucket), BATCH_SIZE):
            yield bucket[start : start + BATCH_SIZE]


def create_trainable_modules(encoder: Encoder) -> nn.ModuleDict:
    """Return the encoder's last layer and a new head. The keys are part of the stored array names."""
    head = nn.Linear(encoder.hidden_size, len(LEVELS), device=encoder.device)
    return nn.ModuleDict({"layer": encoder.last_layer, "head": head})


class TransformerClassifier:
    """A token's saliency is the largest attention that the first position pays to any of its subwords."""

    def __init__(self, file: ModelFile) -> None:
        encoder_name = file.get_json("levels.encoder")["name"]
        self.encoder = Encoder(encoder_name)
        self.lock = ForkSafeLock()
        self.modules = create_trainable_modules(self.encoder)
        arrays = file.get_arrays(ARRAY_PREFIX)
        try:
            state = {
                name: torch.tensor(arrays[ARRAY_PREFIX + name]).view_as(tensor)
                for name, tensor in self.modules.state_dict().items()
            }
            self.modules.load_state_dict(state)
        except (KeyError, RuntimeError):
            raise file.make_corruption_error(f"its weights do not match the encoder {encoder_name}") from None

    def predict(self, contexts: Sequence[Context], docs: Sequence[Doc]) -> tuple[FloatArray, SaliencyFunction]:
        scores = np.zeros((len(docs), len(LEVELS)), np.float32)
        attention: dict[int, list[float]] = {}
        with self.lock, torch.no_grad():
            token_ids = self.encoder.tokenize([doc.text for doc in docs])
            for rows in iter_batches(np.arange(len(docs)), token_ids, len(docs)):
                output = self.encoder.run_model([token_ids[row] for row in rows], output_attentions=True)
                scores[rows] = self.modules["head"](output.last_hidden_state[:, 0]).float().cpu().numpy()
                attention |= dict(zip(rows, output.attentions[-1][:, :, 0].sum(dim=1).tolist(), strict=True))
        return scores, lambda index, level: self.pool_attention(docs[index], token_ids[index], attention[index])

    def pool_attention(self, doc: Doc, subword_ids: list[int], attention: list[float]) -> FloatArray:
        """Map subword `attention` to the tokens of `doc` by string search, since some tokenizers have no offsets."""
        saliency = np.zeros(len(doc))
        token_starts = doc.token_offset_view[::2]
        text = doc.text.translate(ASCII_LOWERCASE_TABLE)
        offset = 0
        for subword_id, weight in zip(subword_ids, attention, strict=False):
            decoded = str(self.encoder.tokenizer.decode([subword_id], skip_special_tokens=True))
            subword = decoded.strip().removeprefix("##").translate(ASCII_LOWERCASE_TABLE)
            start = text.find(subword, offset, offset + len(subword) + MAX_SUBWORD_GAP)
            if subword and start >= 0:
                token = bisect_right(token_starts, start) - 1
                saliency[token] = max(saliency[token], weight)
                offset = start + len(subword)
        return saliency


class EncodedDataset:
    """The labels, with the cached output of the encoder's frozen layers."""

    def __init__(self, labels: Sequence[Label], encoder_name: str) -> None:
        self.encoder_name = str(Path(encoder_name).resolve()) if Path(encoder_name).is_dir() else encoder_name
        self.encoder = encoder = Encoder(self.encoder_name)
        self.token_ids = encoder.tokenize([label.text for label in labels])
        self.levels = torch.tensor([label.level for label in labels], device=encoder.device)
        self.pretrained_state = {name: tensor.clone() for name, tensor in encoder.last_layer.state_dict().items()}
        with torch.autocast(encoder.device.type, enabled=False):
            encoder.restrict_to_first_token()
        self.hidden_states: dict[int, torch.Tensor] = {}
        for rows in iter_batches(np.arange(len(labels)), self.token_ids, len(labels)):
            states = encoder.run_frozen_layers([self.token_ids[row] for row in rows])
            self.hidden_states |= dict(zip(rows, states, strict=True))


class TransformerTrainingRun:
    """Runs share the encoder's last layer, so starting one invalidates the previous one."""

    def __init__(self, dataset: EncodedDataset, seed: int) -> None:
        torch.manual_seed(seed)
        dataset.encoder.last_layer.load_state_dict(dataset.pretrained_state)
        self.dataset = dataset
        self.rng = np.random.default_rng(seed)
        self.modules = create_trainable_modules(dataset.encoder).requires_grad_(True)
        groups = [{"params": self.modules[name].parameters(), "lr": rate} for name, rate in LEARNING_RATES.items()]
        self.optimizer = torch.optim.AdamW(groups, fused=True)

    def compute_logits(self, rows: list[int]) -> torch.Tensor:
        token_ids = [self.dataset.token_ids[row] for row in rows]
        hidden_states = [self.dataset.hidden_states[row] for row in rows]
        logits: torch.Tensor = self.modules["head"](self.dataset.encoder.run_last_layer(token_ids, hidden_states))
        return logits.float()

    def train_epoch(self, rows: IndexArray) -> None:
        self.modules.train()
        batches = list(iter_batches(self.rng.permutation(rows), self.dataset.token_ids, BATCHES_PER_BUCKET))
        self.rng.shuffle(batches)
        for batch in batches:
            self.optimizer.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(self.compute_logits(batch), self.dataset.levels[batch]))
            self.optimizer.step()
        self.modules.eval()

    def compute_scores(self, rows: IndexArray) -> FloatArray:
        scores = np.zeros((len(self.dataset.token_ids), len(LEVELS)), np.float32)
        with torch.no_grad():
            for batch in iter_batches(np.unique(rows), self.dataset.token_ids, len(rows) + 1):
                scores[batch] = self.compute_logits(batch).cpu().numpy()
        return scores[rows]

    def to_arrays(self) -> ModelContents:
        state = self.modules.state_dict()
        weights = {ARRAY_PREFIX + name: tensor.cpu().numpy().copy() for name, tensor in state.items()}
        return {**weights, "levels.encoder": {"name": self.dataset.encoder_name}}


def prepare_backend(labels: Sequence[Label], encoder_name: str) -> Backend:
    """Run the frozen layers on all `labels` once, for any number of training runs."""
    dataset = EncodedDataset(labels, encoder_name)
    return Backend(lambda seed: TransformerTrainingRun(dataset, seed), DEFAULT_EPOCHS, DEFAULT_PATIENCE)
