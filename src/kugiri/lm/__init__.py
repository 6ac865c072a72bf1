"""N-gram language models: training, scoring, phonetic conversion, rescoring and recognition accuracy.

See docs/guides/language-models.md and docs/guides/recognition.md.
"""

from typing import TYPE_CHECKING

from kugiri.lm.builder.trainer import train
from kugiri.lm.model import LanguageModel, Perplexity, WordScore, load
from kugiri.util.optional_imports import make_lazy_getattr

if TYPE_CHECKING:
    from kugiri.lm.asr.error_rates import Accuracy, accuracy
    from kugiri.lm.asr.rescoring import Rescorer
    from kugiri.lm.builder.interpolation import Mixture, mix
    from kugiri.lm.decoder import Conversion, Decoder
    from kugiri.lm.transcripts import Hypothesis

__all__ = [
    "Accuracy",
    "Conversion",
    "Decoder",
    "Hypothesis",
    "LanguageModel",
    "Mixture",
    "Perplexity",
    "Rescorer",
    "WordScore",
    "accuracy",
    "load",
    "mix",
    "train",
]

# Imported on first access, so that training and scoring start faster.
_LAZY_ATTRIBUTES = {
    "Accuracy": "asr.error_rates",
    "accuracy": "asr.error_rates",
    "Conversion": "decoder",
    "Decoder": "decoder",
    "Hypothesis": "transcripts",
    "Mixture": "builder.interpolation",
    "mix": "builder.interpolation",
    "Rescorer": "asr.rescoring",
}

__getattr__ = make_lazy_getattr(__name__, _LAZY_ATTRIBUTES)
