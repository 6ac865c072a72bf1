"""Conversion between a model's weights and the CRF's, which has tied rows and a task for each standard."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.linear.crf_dataset import CrfWeights
from kugiri.pipeline.segmenter.tag_schemes import TagScheme
from kugiri.pipeline.segmenter.templates import WORD_CLASS_TYPES, FeatureType
from kugiri.pipeline.segmenter.training.parameter_tying import FeatureColumn
from kugiri.pipeline.segmenter.training.trainable_model import TrainableSegmenterModel


def copy_base_weights(
    weights: CrfWeights,
    model: TrainableSegmenterModel,
    base: TrainableSegmenterModel,
    previous_classes: Mapping[int, int],
    scheme: TagScheme,
    columns: Sequence[FeatureColumn],
) -> None:
    """Initialize `weights` for `model` from `base`, with the accumulators, so that well-trained rows change slowly."""
    emissions = weights.emissions
    weights.transitions[:] = base.transitions[:, scheme.crf_to_lattice_transition]
    # A standard that is new starts from the base's first.
    base_standards = [base.standards.index(name) if name in base.standards else 0 for name in model.standards]
    base_layout = base.build_layout()
    layout = model.build_layout()
    class_sizes = Counter(base.words.values())
    for feature_type in FeatureType:
        base_rows = base_layout.sections[feature_type]
        section = emissions[layout.sections[feature_type]]
        inherited_rows = section[: base_rows.stop - base_rows.start]
        base_weights = base.weights[base_rows][:, base_standards][..., scheme.label_to_state]
        inherited_rows[:, -len(model.standards) :, : model.tag_count] = base_weights
        inherited_rows[:, :, -1] = base.accumulators[base_rows, None]
        if feature_type in WORD_CLASS_TYPES:
            rows_by_class = section.reshape(len(model.word_classes), -1, *emissions.shape[1:])
            _initialize_new_classes(
                rows_by_class[..., : model.tag_count], model, len(base.word_classes), previous_classes, class_sizes
            )
    # A tied row has received the gradients of all its members.
    for column in columns:
        if column.is_tied:
            totals = np.bincount(column.row_by_id, emissions[column.template_rows, 0, -1] - 1)
            emissions[1 : len(totals), :, -1] += totals[1:, None]


def _initialize_new_classes(
    weights_by_class: NDArray[np.float32],
    model: TrainableSegmenterModel,
    first_new_class: int,
    previous_classes: Mapping[int, int],
    class_sizes: Counter[int],
) -> None:
    """Give each new word class the weights that its words had, or the mean of the base's words of its length."""
    for class_id in range(first_new_class, len(model.word_classes)):
        if class_id in previous_classes:
            weights_by_class[class_id] = weights_by_class[previous_classes[class_id]]
            continue
        length = model.word_classes[class_id].length
        similar_ids = [other_id for other_id in class_sizes if model.word_classes[other_id].length == length]
        if similar_ids:
            sizes = [class_sizes[other_id] for other_id in similar_ids]
            weights_by_class[class_id] = np.average(weights_by_class[similar_ids], axis=0, weights=sizes)


def store_trained_weights(
    model: TrainableSegmenterModel, weights: CrfWeights, scheme: TagScheme, columns: Sequence[FeatureColumn]
) -> None:
    """Set the weights of `model`: add the shared task to each standard and the tied rows to their members."""
    emissions = weights.emissions[..., : model.tag_count]
    has_tasks = emissions.shape[1] > 1
    emissions = emissions[:, :1] + emissions[:, 1:] if has_tasks else emissions.copy()
    for column in columns:
        if column.is_tied:
            emissions[column.template_rows] += emissions[column.row_by_id]
    row_count = model.build_layout().row_count
    model.weights = emissions[:row_count][..., scheme.state_to_label]
    model.accumulators = weights.emissions[:row_count, 0, -1].clip(1)
    model.transitions = weights.transitions[:, scheme.lattice_to_crf_transition]
