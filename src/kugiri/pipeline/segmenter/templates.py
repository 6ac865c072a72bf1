"""Feature templates, and the layout of their weights.

Feature extraction gives each grapheme cluster one id per `FeatureType`. A template reads one feature type at a fixed
shift from the position that is being scored. The weight rows of all templates of a type are adjacent under one id,
so an n-gram's weights are fetched once for all the positions that it affects.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

# The size of the decoder's lattice; see `tag_schemes`.
STATE_COUNT = 6
TRANSITION_COUNT = 12
# The int16 values in a stored weight row, which is one 128-bit vector. The first STATE_COUNT are the weights.
ROW_SIZE = 8
# The number of ids of FeatureType.CLASS_TRIGRAM and of FeatureType.COVERAGE.
CLASS_TRIGRAM_ID_COUNT = 1 << 15
COVERAGE_ID_COUNT = 1 << 12


class FeatureType(IntEnum):
    """What the id at position i encodes. From BIGRAM on, id 0 means that the feature is absent."""

    UNIGRAM = 0  # The symbol at i.
    CLASS_TRIGRAM = 1  # The character classes at i, i + 1 and i + 2, five bits each.
    COVERAGE = 2  # A bit per length (2, 3, 4, more) of the lexicon words that start at, end at and span i.
    BIGRAM = 3  # The symbols at i and i + 1.
    SKIP_BIGRAM = 4  # The symbols at i and i + 2.
    TRIGRAM = 5  # The symbols at i, i + 1 and i + 2.
    SHORT_WORD = 6  # The word class of the lexicon word of length 2 that starts at i.
    WORD_START = 7  # The word class of the longest lexicon word of length 3 or more that starts at i.
    WORD_END = 8  # The same for a word that ends at i.


# For each n-gram type, the offsets of its symbols from i.
NGRAM_OFFSETS = {FeatureType.BIGRAM: (0, 1), FeatureType.SKIP_BIGRAM: (0, 2), FeatureType.TRIGRAM: (0, 1, 2)}
WORD_CLASS_TYPES = (FeatureType.SHORT_WORD, FeatureType.WORD_START, FeatureType.WORD_END)

# For each feature type in order, the shifts at which templates read it.
Shifts = Sequence[Sequence[int]]
# The keys are stored in model files, and are the values of the `templates` option.
TEMPLATE_SETS: dict[str, Shifts] = {
    "six": [(-1, 0, 1), (-1,), (0,), (-1, 0), (-1,), (), (-1, 0), (0,), (0,)],
    # "six" without the skip bigram, which adds no accuracy when the lexicon is large.
    "five": [(-1, 0, 1), (-1,), (0,), (-1, 0), (), (), (-1, 0), (0,), (0,)],
    "ten": [(-2, -1, 0, 1, 2), (-1,), (0,), (-2, -1, 0, 1), (-1,), (), (-1, 0), (0,), (0,)],
    # Scores the gap before position i from three graphemes on each side.
    "pointwise": [
        range(-3, 3), range(-3, 1), (-1, 0), range(-3, 2), (), range(-3, 1), (-2, -1, 0), (0,), (-1,),
    ],
}  # fmt: skip


class Template(NamedTuple):
    """The weight row for position i is `first_row + stride * ids[feature_type][i + shift]`."""

    feature_type: FeatureType
    shift: int
    stride: int
    first_row: int


class WeightLayout:
    """The rows of a weight table.

    Attributes:
        shifts: For each feature type, the shifts of its templates.
        id_counts: For each feature type, the number of ids.
        sections: For each feature type, its range of rows.
    """

    def __init__(self, shifts: Shifts, id_counts: Sequence[int]) -> None:
        self.shifts = [list(type_shifts) for type_shifts in shifts]
        self.id_counts = list(id_counts)
        self.sections: list[slice] = []
        self.templates: list[Template] = []
        self.row_count = 1  # Row 0 is all zeros, and stands for an absent feature.
        for feature_type, type_shifts, id_count in zip(FeatureType, self.shifts, self.id_counts, strict=True):
            stride = len(type_shifts)
            for index, shift in enumerate(type_shifts):
                self.templates.append(Template(feature_type, shift, stride, self.row_count + index))
            self.sections.append(slice(self.row_count, self.row_count + id_count * stride))
            self.row_count += id_count * stride

    def get_template_rows(self, template: Template) -> slice:
        """Return the rows of one template, in id order."""
        return slice(template.first_row, self.sections[template.feature_type].stop, template.stride)
