import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

from support.tiny_encoder import save_tiny_encoder

from kugiri import ModelError
from kugiri.ml.transformer import encoder as encoder_module
from kugiri.ml.transformer.encoder import MODEL_TYPES, load_pretrained_encoder, split_into_windows
from kugiri.pipeline.transformer.labels import LabelSet
from kugiri.pipeline.transformer.network import Network, read_network
from kugiri.serialization.model_file import ModelFile

TEXTS = ["甲氏が鳥を見た。", "鳥", "草花を亀の子が得る。" * 9, "鳥が寝た。"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return load_pretrained_encoder(save_tiny_encoder(tmp_path_factory.mktemp("encoder")), None).eval()


@pytest.fixture(autouse=True)
def use_float32(monkeypatch):
    monkeypatch.setattr(encoder_module, "supports_bfloat16", lambda device: False)


@pytest.mark.parametrize("length", [1, 15, 16, 17, 30, 31, 1000])
def test_windows_cover_each_position_once_with_context(length):
    windows = list(split_into_windows(length, 16))
    assert [position for _, kept in windows for position in kept] == list(range(length))
    assert len(windows) <= 1 + length // 12
    for window, kept in windows:
        assert len(window) == min(length, 16)
        assert window.start <= max(kept.start - 2, 0) and window.stop >= min(kept.stop + 2, length)


def test_subwords_are_aligned_with_characters(encoder):
    assert encoder.tokenizer.tokenize("甲氏が 鳥").indices.tolist() == [0, 1, 1, 1, 2]
    assert encoder.tokenizer.tokenize("ＡBc").ids == encoder.tokenizer.tokenize("abc").ids
    assert encoder.tokenizer.suffix_ids[0] not in encoder.tokenizer.tokenize("鳥[SEP]鳥").ids


def test_states_do_not_depend_on_the_batch(encoder):
    texts = [*TEXTS, "\x00", "\ud800", "鳥が寝た。鳥"]
    for text, states in zip(texts, encoder(texts), strict=True):
        assert states.shape == (len(text), 32)
        assert torch.allclose(states, encoder([text])[0], atol=1e-4)


def test_bfloat16_approximates_float32(tmp_path, monkeypatch):
    encoder = load_pretrained_encoder(save_tiny_encoder(tmp_path), None).eval()
    expected = torch.cat(encoder(TEXTS))
    monkeypatch.setattr(encoder_module, "supports_bfloat16", lambda device: True)
    encoder.convert_for_inference(torch.device("cpu"))
    assert 0 < (torch.cat(encoder(TEXTS)) - expected).norm() < 0.03 * expected.norm()


@pytest.mark.parametrize("family", MODEL_TYPES)
def test_first_layer_of_each_architecture_is_stored_and_read_back(tmp_path, family):
    encoder = load_pretrained_encoder(save_tiny_encoder(tmp_path, family), 1).eval()
    network = Network(encoder, ["words"], LabelSet({"tags": [], "entity_types": [], "relations": []}), "main")
    restored = read_network(ModelFile.build(network.to_arrays())).encoder
    assert restored.transformer.config.num_hidden_layers == 1
    assert torch.allclose(torch.cat(restored(TEXTS)), torch.cat(encoder(TEXTS)), atol=0.02)


def test_unsupported_encoders_are_rejected(tmp_path):
    with pytest.raises(ModelError, match="cannot open the encoder"):
        load_pretrained_encoder(str(tmp_path), None)
    with pytest.raises(ModelError, match="it has 2 layers, and encoder_layers is 3"):
        load_pretrained_encoder(save_tiny_encoder(tmp_path), 3)
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(ModelError, match="its model type is 'gpt2'; expected one of bert"):
        load_pretrained_encoder(str(tmp_path), None)
