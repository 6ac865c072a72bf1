"""The label sets of the heads. They encode annotation in the same way for training and for constrained decoding."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from kugiri.pipeline.component import UNANNOTATED, validate_labels
from kugiri.pipeline.transformer.storage import StoredLabels

MASK_CACHE_SIZE = 4096


class LabelSet:
    """Raises one of `DESERIALIZATION_ERRORS` if `stored` is invalid.

    Attributes:
        tag_names: For the columns "pos" and "tag", the value in each output of the tag head.
        entity_tags: The BIO tags, in the order of `kugiri.ml.decoding.bilou`.
    """

    def __init__(self, stored: StoredLabels) -> None:
        self.stored = stored
        self.tag_pairs = [(pos, tag) for pos, tag in stored["tags"]]
        validate_labels([name for pair in self.tag_pairs for name in pair if name is not None])
        self.tag_names = {"pos": [pos for pos, _ in self.tag_pairs], "tag": [tag for _, tag in self.tag_pairs]}
        self.entity_types = validate_labels(stored["entity_types"])
        self.entity_tags = ["O", *(f"{prefix}-{name}" for name in self.entity_types for prefix in "BI")]
        self.entity_tag_ids = {tag: index for index, tag in enumerate(self.entity_tags)}
        self.relations = validate_labels(stored["relations"])
        self.relation_ids = {relation: index for index, relation in enumerate(self.relations)}
        self._get_tag_mask = lru_cache(MASK_CACHE_SIZE)(self._build_tag_mask)

    def build_tag_masks(self, pos: Sequence[str | None], tags: Sequence[str | None]) -> NDArray[np.bool_]:
        """Return [tokens, tag pairs]: the pairs that agree with each token's annotation."""
        return np.array(list(map(self._get_tag_mask, pos, tags)))

    def encode_entity_tags(self, tags: Sequence[str | None]) -> list[int]:
        """Return BILOU constraints. An unknown entity type is O, so that no predicted entity overlaps it."""
        return [UNANNOTATED if tag is None else self.entity_tag_ids.get(tag, 0) for tag in tags]

    def _build_tag_mask(self, pos: str | None, tag: str | None) -> NDArray[np.bool_]:
        """A value that no pair has, or that no pair combines with `pos`, is ignored."""
        mask = np.ones(len(self.tag_pairs), bool)
        for column, value in (("pos", pos), ("tag", tag)):
            matches = mask & np.array([name == value for name in self.tag_names[column]])
            if value is not None and matches.any():
                mask = matches
        return mask
