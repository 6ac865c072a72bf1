"""The segmenter's JSON values in a model file. The dictionary keys and the order of tuple fields are stored data."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypedDict

from kugiri.errors import KugiriError
from kugiri.serialization.model_file import DESERIALIZATION_ERRORS, ModelFile


class LexiconWordClass(NamedTuple):
    """The features of a lexicon word. The words of one class share their weights."""

    length: int
    frequency_band: int = 0  # 1 + the base-5 logarithm of the word's count; 0 if no word list gives a count.
    tag: str = ""
    lexicon_mask: int = 0  # A bit for each word list that contains the word.
    shape: int = 0  # The character classes of the first and the last character.
    corpus_run: int = 0  # The latest training run, counted from 1, whose corpus contains the word.


class StoredSegmenterConfig(TypedDict):
    """`words.config`: what inference needs."""

    tags: int  # The number of tags in the tagging scheme.
    templates: str  # A key of TEMPLATE_SETS.
    patterns: bool  # Whether the built-in patterns apply by default.
    standards: list[str]  # The segmentation standard of each `words.weights.N`.
    counts: list[int]  # WeightLayout.id_counts
    scale: float  # A stored weight is the trained weight times this.
    temperature: float  # Scores are divided by this to give calibrated probabilities.
    transitions: list[int]


class StoredSegmenterSource(TypedDict):
    """`words.source`: what continued training and lexicon lookup need."""

    runs: int  # The number of training runs so far.
    chars: str  # The character of each symbol from FIRST_SYMBOL on.
    char_classes: list[int]
    variants: dict[str, str]
    kinds: Sequence[Sequence[Any]]  # The fields of each LexiconWordClass.
    transition_evidence: list[float]  # The AdaGrad accumulators of the transitions.


@contextmanager
def convert_deserialization_errors(file: ModelFile) -> Iterator[None]:
    """Raise `ModelError` in place of an exception that invalid segmenter data in `file` causes."""
    try:
        yield
    except KugiriError:
        raise
    except DESERIALIZATION_ERRORS as error:
        raise file.make_corruption_error(f"its words component is invalid ({error})") from None
