"""Opening a pretrained Hugging Face encoder, and choosing the device that it runs on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from torch import nn

from kugiri.errors import ModelError


def get_device() -> torch.device:
    """Return a GPU if one is available, and otherwise the CPU."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def supports_bfloat16(device: torch.device) -> bool:
    """Return whether `device` multiplies bfloat16 in hardware. Emulation is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def report_loading_errors(name: str) -> Iterator[None]:
    """Convert a failure to load the encoder `name` to a ModelError, and hide the library's messages meanwhile."""
    # The warning about the unused weights of the pretraining head reads like a failure.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity(logging.ERROR)
    library_logging: Any = transformers.logging
    has_progress_bar = library_logging.is_progress_bar_enabled()
    library_logging.disable_progress_bar()
    try:
        yield
    except ModelError:
        raise
    except (OSError, ValueError, ImportError) as error:
        raise ModelError(f"cannot open the encoder {name}: {str(error).splitlines()[0]}") from None
    finally:
        transformers.logging.set_verbosity(verbosity)
        if has_progress_bar:
            library_logging.enable_progress_bar()


def find_layers(model: Any) -> nn.ModuleList | None:
    """Return the transformer layers of a Hugging Face model, or None if it has no separate ones."""
    layer_count = getattr(model.config, "num_hidden_layers", None)
    module_lists = (module for module in model.modules() if isinstance(module, nn.ModuleList))
    return next((modules for modules in module_lists if len(modules) == layer_count), None)
