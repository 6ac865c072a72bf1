import numpy as np
import pytest

from kugiri.ml.linear.model import MIN_TABLE_BITS, LinearModel
from kugiri.ml.linear.training import OptimizerConfig, TrainingState
from kugiri.ml.linear.weight_table import PADDING_BYTES
from kugiri.serialization.model_file import ModelFile

CONFIG = OptimizerConfig(learning_rate=0.1, dropout=0, table_bytes_per_example=8, max_table_bits=MIN_TABLE_BITS + 2)
TABLE_SIZE = 2**MIN_TABLE_BITS


def create_state(example_count=1):
    return TrainingState(LinearModel.zeros(["bias", "word"], ["word"]), CONFIG, example_count, seed=0)


def test_the_average_excludes_the_first_epoch():
    state = create_state()
    for weight in (100, 1, 2, 6):
        state.weights[0] = weight
        state.end_epoch()
    assert state.averaged_weights[0] == pytest.approx(3)


def test_training_resumes_from_the_stored_weights_and_large_accumulators():
    state = create_state()
    state.weights[:3] = [2, -1, 0.5]
    state.accumulators[:3] = [500, 20, 3]
    state.end_epoch()
    file = ModelFile.build(state.build_model().to_arrays("test"))
    resumed = TrainingState(LinearModel.from_file(file, "test", ["word"]), CONFIG, 1, seed=0)
    assert resumed.templates.texts == ["bias", "word"]
    assert resumed.weights == pytest.approx(state.weights, abs=0.01)
    assert resumed.accumulators[:4] == pytest.approx([500, 20, 1, 1], rel=0.04)


@pytest.mark.parametrize(("example_count", "copy_count"), [(1, 1), (TABLE_SIZE // 8, 2), (10**9, 4)])
def test_the_table_grows_by_tiling_up_to_its_limit(example_count, copy_count):
    state = create_state()
    state.weights[5] = 1
    state.end_epoch()
    grown = TrainingState(state.build_model(), CONFIG, example_count, seed=0)
    assert len(grown.weights) == copy_count * TABLE_SIZE + PADDING_BYTES
    assert np.flatnonzero(grown.weights).tolist() == list(range(5, copy_count * TABLE_SIZE, TABLE_SIZE))
