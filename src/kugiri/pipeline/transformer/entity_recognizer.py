"""The transformer `entities` component."""

from collections.abc import Mapping
from itertools import pairwise
from typing import ClassVar

import numpy as np

from kugiri.ml.decoding.bilou import compute_bilou_marginals, decode_bilou
from kugiri.pipeline.transformer.component import Prediction, TransformerComponent
from kugiri.pipeline.transformer.runtime import EncodedSentence

# Among the four states of an entity type, whether the BIO tag is I-: Begin, Inside, Last and Unit.
IS_CONTINUATION = (0, 1, 1, 0)


class TransformerEntityRecognizer(TransformerComponent):
    """A CRF over BILOU states, whose results are BIO tags."""

    name: ClassVar[str] = "entities"
    provides: ClassVar[tuple[str, ...]] = ("entity",)

    @property
    def labels(self) -> Mapping[str, tuple[str, ...]]:
        return {"entity": tuple(self.network.labels.entity_types)}

    def decode_sentence(self, sentence: EncodedSentence) -> Prediction:
        labels = self.network.labels
        annotated = sentence.get_annotations("entity")
        for index, (tag, next_tag) in enumerate(pairwise(annotated[:])):
            # The decoder cannot begin an entity of an unknown type, so the unannotated token before its I- begins it.
            if tag is None and next_tag and next_tag.startswith("I") and next_tag not in labels.entity_tag_ids:
                annotated[index] = f"B{next_tag[1:]}"
        constraints = labels.encode_entity_tags(annotated)
        scores = self.network.entity_head(sentence.tokens).cpu().numpy()
        tag_ids = decode_bilou(scores, constraints)
        state_tags = [1 + 2 * index + offset for index in range(len(labels.entity_types)) for offset in IS_CONTINUATION]
        has_best_tag = np.array([*state_tags, 0]) == tag_ids[:, None]
        probabilities = (compute_bilou_marginals(scores, constraints) * has_best_tag).sum(1).clip(0, 1)
        tags = [tag or labels.entity_tags[tag_id] for tag, tag_id in zip(annotated, tag_ids, strict=True)]
        return Prediction({"entity": tags}, {"entity": probabilities.tolist()})
