"""The options of segmenter training. docs/guides/training.md reports how the defaults were measured."""

from collections.abc import Mapping
from dataclasses import dataclass

from kugiri.errors import KugiriError
from kugiri.pipeline.segmenter.model import TAG_COUNTS
from kugiri.pipeline.segmenter.templates import TEMPLATE_SETS

MAX_LEARNING_RATE = 10
MAX_MARGIN = 20


@dataclass(frozen=True)
class SegmenterConfig:
    """The segmenter's keyword arguments of `kugiri.train`.

    A value of None means the base model's value if there is a base model, and otherwise the default given below.

    Attributes:
        tags: The size of the tagging scheme: 2, 3, 4 or 6. The default is 6, or 2 for the "pointwise" templates.
        templates: The feature template set: "six" (the default), "five", "ten" or "pointwise".
        patterns: Whether the model keeps numbers, URLs and e-mail addresses whole. The default is False.
        variants: A mapping from characters to the characters that the model reads in their place.
        corpus_words: Whether the words of the corpus are added to the lexicon.
        all_standards: Whether the model keeps every segmentation standard, or only that of the first corpus.
        epochs: The maximum number of epochs.
        stop_early: Whether development data, or a held-out part of the corpus, selects the number of epochs.
        rate: The AdaGrad learning rate.
        margin: The margin that is added to the scores of incorrect tags during training.
        prune: An n-gram is removed unless its weights for two tags differ by more than this.
        seed: The seed of all random choices.

    Raises:
        KugiriError: If a value is out of range.
    """

    tags: int | None = None
    templates: str | None = None
    patterns: bool | None = None
    variants: Mapping[str, str] | None = None
    corpus_words: bool = True
    all_standards: bool = True
    epochs: int = 30
    stop_early: bool = True
    rate: float = 0.3
    margin: float = 4.0
    prune: float = 0.3
    seed: int = 0

    def __post_init__(self) -> None:
        if self.tags not in (None, *TAG_COUNTS):
            raise KugiriError(f"tags must be 2, 3, 4 or 6, not {self.tags!r}")
        if self.templates not in (None, *TEMPLATE_SETS):
            raise KugiriError(f"templates must be one of {', '.join(TEMPLATE_SETS)}, not {self.templates!r}")
        if self.templates == "pointwise" and self.tags not in (None, 2):
            raise KugiriError(f"the pointwise templates classify gaps, so tags must be 2, not {self.tags}")
        for source, target in (self.variants or {}).items():
            if len(source) != 1 or len(target) != 1:
                raise KugiriError(f"variants must map one character to one character, not {source!r} to {target!r}")
        if self.epochs < 1:
            raise KugiriError(f"epochs must be at least 1, not {self.epochs}")
        if not 0 < self.rate <= MAX_LEARNING_RATE:
            raise KugiriError(f"rate must be above 0 and at most {MAX_LEARNING_RATE}, not {self.rate}")
        if not 0 <= self.margin <= MAX_MARGIN:
            raise KugiriError(f"margin must be from 0 to {MAX_MARGIN}, not {self.margin}")
        if not self.prune >= 0:
            raise KugiriError(f"prune must be at least 0, not {self.prune}")
        if self.seed < 0:
            raise KugiriError(f"seed must be at least 0, not {self.seed}")
