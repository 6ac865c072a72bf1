"""The input and the parameters of CRF training, as plain arrays that are independent of any pipeline component."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# A weight row is padded to a multiple of this many float32 values, so that loops over it vectorize.
ROW_ALIGNMENT = 8


@dataclass(frozen=True)
class CrfDataset:
    """Concatenated sequences. A mask is an index into `LinearChainCrf.masks`.

    Attributes:
        feature_rows: [positions, features]. The weight row of each feature. Row 0 means that it is absent.
        gold_masks: [positions]. The labels that the annotation allows.
        input_masks: [positions]. The labels that the input alone allows.
        sequence_offsets: [sequences + 1]. The first position of each sequence.
        task_ids: [sequences]. The task whose weights are added to the shared weights of task 0.
        sample_weights: [sequences]. The factor of each sequence's gradient.
    """

    feature_rows: NDArray[np.int32]
    gold_masks: NDArray[np.int32]
    input_masks: NDArray[np.int32]
    sequence_offsets: NDArray[np.int64]
    task_ids: NDArray[np.int32]
    sample_weights: NDArray[np.float32]

    def validate_indices(self, row_count: int, task_count: int) -> None:
        """Raise `ValueError` unless every index is in bounds, since the kernel does not check them."""
        if not 0 <= self.feature_rows.min() <= self.feature_rows.max() < row_count:
            raise ValueError(f"feature_rows has an index outside the {row_count} weight rows")
        if not 0 <= self.task_ids.min() <= self.task_ids.max() < task_count:
            raise ValueError(f"task_ids has an index outside the {task_count} tasks")
        offsets = self.sequence_offsets
        if offsets[0] != 0 or offsets[-1] != len(self.feature_rows) or np.diff(offsets).min() < 0:
            raise ValueError(f"sequence_offsets must ascend from 0 to {len(self.feature_rows)}")


@dataclass(frozen=True)
class CrfWeights:
    """Weights with their AdaGrad accumulators.

    Attributes:
        emissions: [rows, tasks, row size]. A row has a weight per label, padding, and last its one accumulator.
        transitions: [2, transitions]. The weights, then their accumulators.
    """

    emissions: NDArray[np.float32]
    transitions: NDArray[np.float64]

    @classmethod
    def zeros(cls, row_count: int, task_count: int, label_count: int, transition_count: int) -> "CrfWeights":
        """Return weights of 0 with accumulators of 1."""
        row_size = (label_count // ROW_ALIGNMENT + 1) * ROW_ALIGNMENT
        emissions = np.zeros((row_count, task_count, row_size), np.float32)
        emissions[..., -1] = 1
        transitions = np.zeros((2, transition_count))
        transitions[1] = 1
        return cls(emissions, transitions)
