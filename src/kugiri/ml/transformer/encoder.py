"""`CharacterStateEncoder`: a transformer that gives each character of a text of any length a state vector."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from transformers.initialization import no_init_weights

from kugiri.errors import KugiriError, ModelError
from kugiri.ml.transformer.pretrained import find_layers, report_loading_errors, supports_bfloat16
from kugiri.ml.transformer.tokenizer import SubwordTokenizer

# A model file can name only these architectures, whose code is part of Transformers and loads nothing else.
MODEL_TYPES = ("bert", "camembert", "deberta-v2", "distilbert", "electra", "modernbert", "roberta", "xlm-roberta")
# The hyperparameters that DeBERTa and ModernBERT read, but that their configuration classes do not declare.
UNDECLARED_KEYS = """
    attention_head_size conv_act conv_groups conv_kernel_size embedding_size head_dim norm_rel_ebd position_buckets
    share_att_key
""".split()
MAX_LAYER_COUNT = 128
MAX_POSITION_COUNT = 1 << 16
# The most subwords in one input of the transformer, whose time is quadratic in this.
MAX_WINDOW_SIZE = 256
MIN_WINDOW_SIZE = 8
# RoBERTa's position ids start after that of its padding.
RESERVED_POSITION_COUNT = 2
# The most subwords in one call of the transformer, including padding.
CPU_BATCH_SIZE = 1 << 10
GPU_BATCH_SIZE = 1 << 14
# A batch ends at a window that is this many times as long as its first, which bounds the padding.
MAX_LENGTH_RATIO = 1.25
# A character's distances from the two ends of its subword are clipped to this.
MAX_SUBWORD_OFFSET = 7
CHARACTER_BUCKET_COUNT = 2048


class Window(NamedTuple):
    """One input of the transformer. The states at `kept` are used, and the other positions are only context."""

    ids: list[int]
    kept: slice


def split_into_windows(length: int, window_size: int) -> Iterator[tuple[range, range]]:
    """Yield overlapping windows of `range(length)`, each with its central part. The central parts partition it."""
    context_size = window_size // 8
    kept_start = 0
    while kept_start < length:
        start = max(min(kept_start - context_size, length - window_size), 0)
        end = min(start + window_size, length)
        kept_end = end if end == length else end - context_size
        yield range(start, end), range(kept_start, kept_end)
        kept_start = kept_end


def group_by_length(windows: Sequence[Window], batch_size: int) -> Iterator[list[int]]:
    """Yield the indices of windows of similar length, in batches of at most `batch_size` padded subwords."""
    batch: list[int] = []
    for index in sorted(range(len(windows)), key=lambda index: len(windows[index].ids)):
        length = len(windows[index].ids)
        if batch and (length * (len(batch) + 1) > batch_size or length > MAX_LENGTH_RATIO * len(windows[batch[0]].ids)):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def filter_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return only the architecture's own hyperparameters. Other keys can make Transformers download and run code."""
    model_type = config["model_type"]
    if model_type not in MODEL_TYPES:
        raise ValueError(f"its model type is {model_type!r:.40}; expected one of {', '.join(MODEL_TYPES)}")
    keys = {*transformers.AutoConfig.for_model(model_type).to_dict(), *UNDECLARED_KEYS}
    keys -= set(transformers.PreTrainedConfig().to_dict())
    return {"model_type": model_type} | {key: config[key] for key in sorted(keys) if key in config}


def create_transformer(config: Mapping[str, Any]) -> Any:
    """Return a transformer with uninitialized weights. Raises ValueError if `config` is invalid."""
    config = filter_config(config)
    limits = {"num_hidden_layers": MAX_LAYER_COUNT, "n_layers": MAX_LAYER_COUNT}
    for key, limit in (limits | {"max_position_embeddings": MAX_POSITION_COUNT}).items():
        if not 0 < config.get(key, 1) <= limit:
            raise ValueError(f"{key} is {config[key]}; expected 1 to {limit}")
    library: Any = transformers
    try:
        with no_init_weights():
            model = library.AutoModel.from_config(library.AutoConfig.for_model(**config), dtype=torch.float32)
    except Exception as error:  # Each architecture validates its hyperparameters with its own exceptions.
        raise ValueError(f"the encoder's configuration is invalid: {error}") from None
    model.pooler = None
    return model


class CharacterStateEncoder(nn.Module):
    """A character's state is that of its subword, plus embeddings of the character and of its position in the subword.

    The embeddings distinguish the characters of a subword that spans several words, and those of unknown tokens.

    Raises:
        ValueError: `tokenizer` does not fit `transformer`.
    """

    def __init__(self, transformer: Any, tokenizer: SubwordTokenizer) -> None:
        super().__init__()
        config = transformer.config
        self.transformer = transformer
        self.tokenizer = tokenizer
        self.state_size: int = config.hidden_size
        special_count = len(tokenizer.prefix_ids) + len(tokenizer.suffix_ids)
        position_count = config.max_position_embeddings - RESERVED_POSITION_COUNT
        self.window_size: int = min(position_count, MAX_WINDOW_SIZE) - special_count
        if self.window_size < MIN_WINDOW_SIZE:
            raise ValueError(f"the encoder reads {self.window_size} subwords; expected at least {MIN_WINDOW_SIZE}")
        if tokenizer.max_id >= config.vocab_size:
            raise ValueError(f"the tokenizer has the id {tokenizer.max_id}; expected less than {config.vocab_size}")
        self.position_embedding = nn.Embedding((MAX_SUBWORD_OFFSET + 1) ** 2, self.state_size)
        self.character_embedding = nn.Embedding(CHARACTER_BUCKET_COUNT, self.state_size)
        nn.init.zeros_(self.position_embedding.weight)
        nn.init.zeros_(self.character_embedding.weight)

    def freeze_layers(self, layer_count: int) -> None:
        """Exclude the subword embeddings and the lowest `layer_count` layers from training."""
        layers = find_layers(self.transformer) or nn.ModuleList()
        if layer_count > len(layers):
            raise KugiriError(f"frozen_layers must be at most the encoder's {len(layers)} layers, not {layer_count}")
        self.transformer.requires_grad_(False)
        layers[layer_count:].requires_grad_(True)

    def convert_for_inference(self, device: torch.device) -> None:
        """Store the transformer's matrices in the type that it computes in, so that no call has to convert them."""
        for module in self.transformer.modules():
            if isinstance(module, nn.Linear) and supports_bfloat16(device):
                module.to(torch.bfloat16)

    def forward(self, texts: Sequence[str]) -> list[Tensor]:
        """Return [characters, state_size] for each text."""
        device = self.position_embedding.weight.device
        subwords = [self.tokenizer.tokenize(text) for text in texts]
        windows = []
        for ids, _ in subwords:
            for window, kept in split_into_windows(len(ids), self.window_size):
                window_ids = [*self.tokenizer.prefix_ids, *ids[window.start : window.stop], *self.tokenizer.suffix_ids]
                shift = len(self.tokenizer.prefix_ids) - window.start
                windows.append(Window(window_ids, slice(kept.start + shift, kept.stop + shift)))
        window_states: dict[int, Tensor] = {}
        for batch in group_by_length(windows, CPU_BATCH_SIZE if device.type == "cpu" else GPU_BATCH_SIZE):
            outputs = self._run_transformer([windows[index].ids for index in batch], device)
            for index, output in zip(batch, outputs, strict=True):
                window_states[index] = output[windows[index].kept]
        subword_states = torch.cat([window_states.pop(index) for index in range(len(windows))])

        # From here on, subwords and characters are numbered across all texts.
        first_subwords = np.cumsum([0, *(len(ids) for ids, _ in subwords)])
        indices = np.concatenate([start + text.indices for start, text in zip(first_subwords, subwords, strict=False)])
        characters = np.arange(len(indices))
        from_start = (characters - np.searchsorted(indices, indices)).clip(0, MAX_SUBWORD_OFFSET)
        from_end = (np.searchsorted(indices, indices, side="right") - 1 - characters).clip(0, MAX_SUBWORD_OFFSET)
        positions = from_start * (MAX_SUBWORD_OFFSET + 1) + from_end
        buckets = [ord(character) % CHARACTER_BUCKET_COUNT for text in texts for character in text]
        states = subword_states.index_select(0, torch.tensor(indices, device=device))
        states += self.position_embedding(torch.tensor(positions, device=device))
        states += self.character_embedding(torch.tensor(buckets, device=device))
        return list(torch.split(states, [len(text) for text in texts]))

    def _run_transformer(self, rows: Sequence[list[int]], device: torch.device) -> Tensor:
        """Return [rows, subwords, state_size]."""
        padded = nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, -1).to(device)
        mask = padded >= 0
        ids = padded.where(mask, self.transformer.config.pad_token_id or 0)
        with torch.autocast(device.type, torch.bfloat16, enabled=supports_bfloat16(device)):
            states: Tensor = self.transformer(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        return states.float()


def load_pretrained_encoder(name: str, layer_count: int | None) -> CharacterStateEncoder:
    """Open a Hugging Face model by name or directory, and keep its first `layer_count` layers, or all for None.

    Raises:
        KugiriError: The model cannot be loaded, is not supported, or has fewer layers.
    """
    with report_loading_errors(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        filter_config(config.to_dict())
        if layer_count is not None:
            if layer_count > config.num_hidden_layers:
                raise ValueError(f"it has {config.num_hidden_layers} layers, and encoder_layers is {layer_count}")
            config.num_hidden_layers = layer_count
            if getattr(config, "layer_types", None):
                config.layer_types = config.layer_types[:layer_count]
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise ModelError(
                f"the encoder {name} has a {type(tokenizer).__name__}, which cannot be stored in a model file;"
                " choose an encoder that has a tokenizer.json"
            )
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError("its tokenizer has no vocabulary")
        transformer = transformers.AutoModel.from_pretrained(
            name, config=config, dtype=torch.float32, trust_remote_code=False
        )
        transformer.pooler = None
        subword_tokenizer = SubwordTokenizer(tokenizer.backend_tokenizer.to_str(), tokenizer.unk_token_id)
        return CharacterStateEncoder(transformer, subword_tokenizer)
