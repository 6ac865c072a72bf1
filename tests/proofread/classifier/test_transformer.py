import random

import pytest
from support.synthetic_labels import PHRASE_BY_LEVEL, generate_labels

from kugiri import ModelError
from kugiri.proofread import Checker, train

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from kugiri.proofread.classifier.encoder import Encoder


def save_tiny_encoder(directory, family):
    chars = sorted({char for label in generate_labels() for char in label.text})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *chars, *(f"##{char}" for char in chars)]
    transformers.BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}, do_lower_case=False).save_pretrained(
        directory
    )
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(pieces), pad_token_id=0, initializer_range=0.2, **sizes
    )
    transformers.AutoModel.from_config(config).save_pretrained(directory)
    return str(directory)


@pytest.mark.parametrize("family", ["bert", "distilbert", "xlm-roberta", "electra", "deberta-v2", "modernbert"])
def test_last_layer_on_cached_states_matches_the_full_encoder(tmp_path, family):
    encoder = Encoder(save_tiny_encoder(tmp_path, family))
    token_ids = encoder.tokenize(["森がある。", generate_labels()[0].text])
    expected = encoder.run_model(token_ids).last_hidden_state[:, 0]
    encoder.restrict_to_first_token()
    assert torch.allclose(encoder.run_last_layer(token_ids, encoder.run_frozen_layers(token_ids)), expected, atol=0.05)


def test_neural_back_end_learns_and_gives_attention_saliency(tmp_path):
    name = "distilbert/distilbert-base-multilingual-cased"
    try:
        Encoder(name)
    except ModelError:
        pytest.skip("the encoder cannot be downloaded")
    train(generate_labels(200), tmp_path / "custom.kugiri", encoder=name, balance="up", epochs=4)
    review = Checker(tmp_path / "custom.kugiri")("".join(f"第7の森には{phrase}がある。" for phrase in PHRASE_BY_LEVEL))
    assert [sentence.level for sentence in review.sentences] == [0, 1, 2, 3]
    weights = [span.weight for span in review.ranked[0].shades]
    assert (min(weights), max(weights)) == (0, 1) and review.ranked[0].highlights


def test_training_stops_early_without_validation_improvement(tmp_path):
    messages = []
    random_labels = [label._replace(level=random.Random(i).randrange(4)) for i, label in enumerate(generate_labels())]
    train(random_labels, encoder=save_tiny_encoder(tmp_path, "bert"), patience=1, progress=messages.append)
    assert 1 < len(messages) < 50
