"""A segmenter model in its inference form, read from a model file."""

import math

from kugiri.errors import ModelError
from kugiri.pipeline.segmenter.features import FeatureScorer
from kugiri.pipeline.segmenter.schemas import StoredSegmenterConfig, convert_deserialization_errors
from kugiri.pipeline.segmenter.templates import TEMPLATE_SETS, TRANSITION_COUNT, WeightLayout
from kugiri.serialization.model_file import ModelFile
from kugiri.text import grapheme_rules
from kugiri.text.graphemes import CharacterEncoder

# The sizes of the supported tagging schemes.
TAG_COUNTS = (2, 3, 4, 6)
MAX_INT16 = 32767
# Used in place of a model's stored `words.cluster_rules`, so that corrections to the rules reach existing models.
GRAPHEME_RULES = memoryview(grapheme_rules.build_transition_table())


class SegmenterModel:
    """The validated tables of one segmentation standard, by default the first in `file`.

    The scalar attributes are those of `StoredSegmenterConfig`.
    """

    def __init__(self, file: ModelFile, standard: str | None = None) -> None:
        self.file = file
        if "lm.config" in file.keys:
            raise ModelError(f"{file.name} is a language model, which cannot segment text; see kugiri lm")
        config: StoredSegmenterConfig = file.get_json("words.config")
        with convert_deserialization_errors(file):
            self.standards = [str(name) for name in config["standards"]]
            self.standard = standard or self.standards[0]
            if self.standard not in self.standards:
                raise ModelError(f"{file.name} has the standards {', '.join(self.standards)}, not {standard!r}")
            if config["tags"] not in TAG_COUNTS:
                raise ValueError(f"tags is {config['tags']!r}; expected one of {TAG_COUNTS}")
            self.tag_count = int(config["tags"])
            self.template_set = config["templates"]
            self.built_in_patterns = bool(config["patterns"])
            self.scale = float(config["scale"])
            self.temperature = float(config["temperature"])
            for name, value in (("scale", self.scale), ("temperature", self.temperature)):
                if not (math.isfinite(value) and value > 0):
                    raise ValueError(f"{name} is {value}; expected a positive number")
            self.transitions = [int(weight) for weight in config["transitions"]]
            if len(self.transitions) != TRANSITION_COUNT or max(map(abs, self.transitions)) > MAX_INT16:
                raise ValueError(f"transitions must be {TRANSITION_COUNT} 16-bit integers")
            self.layout = WeightLayout(TEMPLATE_SETS[self.template_set], [int(count) for count in config["counts"]])
            self.weights = file.get_buffer(self.get_weights_key(self.standard))
            self.scorer = FeatureScorer(
                self.layout, file.get_buffer("words.roots"), file.get_buffer("words.cells"), self.weights
            )
            page_index = file.get_buffer("words.page_index")
            pages = file.get_buffer("words.pages")
            self.alphabet = CharacterEncoder(page_index, pages, GRAPHEME_RULES, self.scorer.symbol_count)

    @property
    def score_divisor(self) -> float:
        """The divisor that converts a sum of stored weights to a calibrated log potential."""
        return self.scale * self.temperature

    @property
    def reordered_standards(self) -> list[str]:
        """`standards`, with the selected one first."""
        return sorted(self.standards, key=lambda name: name != self.standard)

    def get_weights_key(self, standard: str) -> str:
        """Return the model file key of the weights of `standard`."""
        return f"words.weights.{self.standards.index(standard)}"

    def to_file_with_defaults(self, built_in_patterns: bool) -> ModelFile:
        """Return a model file whose defaults are the selected standard and `built_in_patterns`."""
        if self.standard == self.standards[0] and built_in_patterns == self.built_in_patterns:
            return self.file
        config: StoredSegmenterConfig = self.file.get_json("words.config")
        config["standards"] = self.reordered_standards
        config["patterns"] = built_in_patterns
        weights = {
            f"words.weights.{index}": self.file.get_ndarray(self.get_weights_key(standard))
            for index, standard in enumerate(config["standards"])
        }
        return self.file.with_arrays({**weights, "words.config": config})

    def load_vocabulary(self) -> list[str]:
        """Return the words of the training corpora, in their original spelling."""
        words = self.file.get_json("words.vocabulary")
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise self.file.make_corruption_error("words.vocabulary is not a list of strings")
        return words
