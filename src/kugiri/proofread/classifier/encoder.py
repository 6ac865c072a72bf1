"""A Hugging Face encoder whose last layer can run alone, on the cached output of the frozen layers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from kugiri.errors import ModelError
from kugiri.ml.transformer.pretrained import find_layers, get_device, report_loading_errors

MAX_TOKENS = 256
# The relative change of the output that `restrict_to_first_token` attributes to rounding.
MAX_RELATIVE_ERROR = 1e-3


@contextmanager
def override_forward(module: nn.Module, forward: Callable[..., object]) -> Iterator[None]:
    module.forward = forward
    try:
        yield
    finally:
        del module.forward


def project_first_token(linear: nn.Linear, broadcast: bool, states: Tensor) -> Tensor:
    """Apply `linear` to the first position only. With `broadcast`, repeat the result at every position."""
    output = nn.functional.linear(states[:, :1], linear.weight, linear.bias)
    return output.expand(-1, states.shape[1], -1) if broadcast else output


class Encoder:
    """A pretrained encoder, on a GPU if one is available. Only `last_layer` is trained."""

    def __init__(self, name: str) -> None:
        self.device = get_device()
        with report_loading_errors(name):
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            self.model = transformers.AutoModel.from_pretrained(name, attn_implementation="eager", dtype=torch.float32)
        config = self.model.to(self.device).eval().requires_grad_(False).config
        layers = find_layers(self.model)
        if not layers or config.is_encoder_decoder or self.tokenizer.pad_token_id is None:
            raise ModelError(f"{name} is not an encoder with a separate last layer, such as BERT or RoBERTa")
        *self.frozen_layers, self.last_layer = layers
        self.hidden_size = config.hidden_size
        self.layer_output_length = 0  # The length of the tuple that a layer returns, or 0 if it returns a tensor.

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        max_length = min(MAX_TOKENS, self.tokenizer.model_max_length)
        # Tokenizers reject lone surrogates.
        valid_texts = [text.encode(errors="replace").decode() for text in texts]
        return list(self.tokenizer(valid_texts, truncation=True, max_length=max_length)["input_ids"])

    def run_model(self, token_ids: Sequence[list[int]], **options: bool) -> Any:
        """Pad `token_ids` to a batch, and return the Hugging Face model's output."""
        rows = [torch.tensor(row) for row in token_ids]
        padded = nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id).to(self.device)
        mask = nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], True).to(self.device)
        return self.model(input_ids=padded, attention_mask=mask, **options)

    @torch.no_grad()
    def run_frozen_layers(self, token_ids: Sequence[list[int]]) -> list[Tensor]:
        """Return the input of the last layer: [tokens, hidden_size] for each text."""
        captured_inputs: list[Tensor] = []

        def capture_input(layer: nn.Module, inputs: tuple[Tensor, ...], output: object) -> None:
            captured_inputs.append(inputs[0])
            self.layer_output_length = len(output) if isinstance(output, tuple) else 0

        with self.last_layer.register_forward_hook(capture_input):
            self.run_model(token_ids)
        return [
            states[: len(row)].to("cpu", torch.bfloat16, copy=True)
            for states, row in zip(captured_inputs[0], token_ids, strict=True)
        ]

    def run_last_layer(self, token_ids: Sequence[list[int]], hidden_states: Sequence[Tensor]) -> Tensor:
        """Return the first token's output [texts, hidden_size], given the result of `run_frozen_layers`.

        The whole model is called with its frozen layers bypassed, so that it builds its own attention masks.
        """

        def pass_through(states: Tensor, *_: object, **__: object) -> object:
            if self.layer_output_length:
                return (states, *[None] * (self.layer_output_length - 1))
            return states

        padded = nn.utils.rnn.pad_sequence(list(hidden_states), True).to(self.device, torch.float32)
        with ExitStack() as stack:
            stack.enter_context(self.last_layer.register_forward_pre_hook(lambda _, inputs: (padded, *inputs[1:])))
            for layer in self.frozen_layers:
                stack.enter_context(override_forward(layer, pass_through))
            output: Tensor = self.run_model(token_ids).last_hidden_state[:, 0]
        return output

    @torch.no_grad()
    def restrict_to_first_token(self) -> None:
        """Make each projection of the last layer skip the other tokens, if the first token's output stays the same."""
        token_ids = self.tokenize(["これは文です。", "这是 another, longer sentence。"])
        hidden_states = self.run_frozen_layers(token_ids)
        expected = self.run_last_layer(token_ids, hidden_states)
        for module in self.last_layer.modules():
            if not isinstance(module, nn.Linear):
                continue
            for broadcast in (False, True):
                module.forward = partial(project_first_token, module, broadcast)  # type: ignore[method-assign]
                with suppress(RuntimeError, IndexError):
                    error = self.run_last_layer(token_ids, hidden_states) - expected
                    if error.norm() < MAX_RELATIVE_ERROR * expected.norm():
                        break
                del module.forward
