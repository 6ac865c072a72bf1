import pickle
import random
import shutil

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

from support.reference_decoding import is_tree
from support.synthetic_corpus import EDGE_CASE_STRINGS, generate_treebank
from support.tiny_encoder import save_tiny_encoder
from typer.testing import CliRunner

import kugiri
from kugiri import Analyzer, Doc, KugiriError, ModelError
from kugiri.cli.main import app
from kugiri.ml.transformer import encoder as encoder_module
from kugiri.ml.transformer.encoder import CharacterStateEncoder
from kugiri.pipeline.transformer.network import read_network
from kugiri.serialization import model_file
from kugiri.text.constants import BOUNDARY, JOINED, OPEN, ROOT
from kugiri.training import encoder_trainer
from kugiri.training.encoder_calibration import calibrate_network, get_output_layers, scale_layers
from kugiri.training.encoder_examples import iter_examples
from kugiri.util import optional_imports

TEST_DOCS = generate_treebank(30, seed=1)
TEXT = "甲氏が鳥を見た"
COLUMNS = ("pos", "tag", "lemma", "reading", "entity", "head", "dep")


@pytest.fixture(scope="module", autouse=True)
def use_small_float32_batches():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(encoder_trainer, "BATCH_LENGTH", 50)
        monkeypatch.setattr(encoder_trainer, "HEAD_LEARNING_RATE", 5e-3)
        monkeypatch.setattr(encoder_module, "supports_bfloat16", lambda device: False)
        yield


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def model_path(tmp_path_factory, encoder):
    """The encoder's directory is deleted after training."""
    directory = tmp_path_factory.mktemp("model")
    copy = shutil.copytree(encoder, directory / "encoder")
    kugiri.train(generate_treebank(200), directory / "model.kugiri", encoder=copy, encoder_rate=1e-2, epochs=3)
    shutil.rmtree(copy)
    assert [path.name for path in directory.iterdir()] == ["model.kugiri"]
    return directory / "model.kugiri"


@pytest.fixture
def nlp(model_path):
    return kugiri.load(model_path)


def test_model_learns_every_component(nlp):
    scores = kugiri.score(nlp, TEST_DOCS)
    assert scores.words.f1 == 1
    for metric in ("upos", "xpos", "lemmas", "las", "entities"):
        assert scores.layers[metric].f1 > 0.85, metric
    architectures = [nlp.components.get_component(name).architecture for name in nlp.layers[1:]]
    assert architectures == ["transformer", "linear", "linear", "transformer", "transformer", "linear"]
    # The reading depends on the tag, which the linear component reads from the token features.
    assert [nlp(text)[0].reading for text in (TEXT, "甲が鳥を見た")] == ["コウ", "カブト"]
    assert nlp(TEXT).predicates[0].token.text == "見た"


def test_every_segmentation_method_uses_the_encoder(nlp):
    bias_key = "transformer.weights.boundary_head.classifier.1.bias"
    splitter = Analyzer(nlp.file.with_arrays({bias_key: np.array([1000], np.float16)}))
    assert nlp.cut("鳥を見た") == ["鳥", "を", "見た"]
    expected = list("鳥を見た")
    assert splitter.cut("鳥を見た") == splitter("鳥を見た").words == splitter.cut_many(["鳥を見た"])[0] == expected
    assert splitter.get_segmenter_component().segmenter.cut_lines("鳥を\n見た\n", b" ").decode() == "鳥 を\n見 た\n"
    assert [(item.cut, item.probability, item.features) for item in splitter.explain("見た")] == [(True, 1, [])]
    pyarrow = pytest.importorskip("pyarrow")
    from kugiri.integrations.arrow import cut

    assert cut(splitter, pyarrow.array(["鳥を見た", ""])).to_pylist() == [expected, []]


def test_user_words_patterns_and_annotated_gaps_are_constraints(model_path):
    nlp = kugiri.load(model_path, patterns=True)
    nlp.add_word("が鳥", pos="VERB")
    nlp.add_pattern("を見")
    doc = nlp(f"{TEXT} a@b.cn")
    assert doc.words[-4:] == ["が鳥", "を見", "た", "a@b.cn"]
    assert (doc[-4].pos, doc[-4].tag) == ("VERB", "verb")
    assert doc.gap_probabilities[2:5] == [1, 0, 1] and 0.5 < doc.gap_probabilities[1] <= 1
    assert nlp(Doc("鳥が寝た", [OPEN, JOINED, OPEN, BOUNDARY, OPEN])).words == ["鳥が", "寝", "た"]


def test_annotation_constrains_the_decoders(nlp):
    words = ["甲", "氏", "が", "鳥", "を", "見た"]
    columns = {"entity": [None, "O", None, None, "I-NEW", None], "head": [None, None, None, ROOT, None, None]}
    doc = nlp(Doc.from_words(words, columns))
    assert [(entity.text, entity.label) for entity in doc.entities][-1] == ("鳥を", "NEW")
    assert is_tree(doc.column("head")) and doc.column("head").count(ROOT) == 1
    assert doc.column("dep").index("root") == 3


def test_tree_has_one_root_whatever_arcs_are_fixed(nlp):
    # Only the first and the last token are free, and all the candidate heads of each are its own dependents.
    heads = [None, *[0] * 299, *[599] * 299, None]
    predicted = nlp(Doc.from_words(["鳥", "が"] * 300, {"head": heads})).column("head")
    assert predicted.count(ROOT) == 1 and predicted[1:-1] == heads[1:-1]


def test_batches_equal_single_calls_and_are_encoded_once(model_path, monkeypatch):
    texts = ["", " \n", *(doc.text for doc in TEST_DOCS), f" {TEXT} \n鳥が 草花を得る\n{TEXT}"]
    single = kugiri.load(model_path)
    expected = [[doc.words, *map(doc.column, COLUMNS)] for doc in map(single, texts)]
    calls = []
    forward = CharacterStateEncoder.forward
    monkeypatch.setattr(CharacterStateEncoder, "forward", lambda self, texts: calls.append(1) or forward(self, texts))
    docs = list(kugiri.load(model_path).analyze_many(texts))
    assert [[doc.words, *map(doc.column, COLUMNS)] for doc in docs] == expected
    assert len(calls) == 1


@pytest.mark.parametrize("column", ["pos", "tag", "entity", "head", "dep"])
def test_mean_confidence_approximates_accuracy(nlp, column):
    confidences, matches = [], []
    for gold in TEST_DOCS:
        doc = nlp.from_words(gold.words)
        confidences += doc.confidence(column)
        matches += np.equal(doc.column(column), gold.column(column)).tolist()
    assert 0 < min(confidences) < max(confidences) <= 1
    assert np.mean(confidences) == pytest.approx(np.mean(matches), abs=0.1)


@pytest.mark.parametrize("text", ["鳥が 草花を " * 200, "".join(EDGE_CASE_STRINGS)], ids=["long", "edge cases"])
def test_any_text_is_analyzed(nlp, text):
    doc = nlp(text)
    assert "".join(doc.words) == "".join(text.split())
    assert doc.column("head").count(ROOT) == len(doc.sentence_indices)
    assert all(len(doc.confidence(column)) == len(doc) for column in ("pos", "entity", "head"))


def test_calibration_reduces_overconfidence_and_keeps_predictions(nlp):
    network = read_network(nlp.file)
    for layers in get_output_layers(network).values():
        scale_layers(layers, 3)
    overconfident = Analyzer(nlp.file.with_arrays(network.to_arrays()))
    # The gold tag of every first token differs from what the model learned.
    docs = [
        Doc.from_words(doc.words, {"pos": ["VERB", *doc.column("pos")[1:]]}) for doc in generate_treebank(50, seed=2)
    ]
    examples = [example for doc in docs for example in iter_examples(doc, 1, ["tags"], nlp.get_pipeline())]
    assert calibrate_network(network, examples) == {"tags": 0.4}
    calibrated = Analyzer(nlp.file.with_arrays(network.to_arrays()))
    assert calibrated(TEXT).column("pos") == overconfident(TEXT).column("pos")
    assert calibrated(TEXT).confidence("pos")[0] < overconfident(TEXT).confidence("pos")[0]


def test_partial_annotation_trains_the_encoder(encoder):
    rng = random.Random(0)
    docs = []
    for doc in generate_treebank(150):
        columns = {
            name: [rng.choice([value, None]) for value in doc.column(name)] for name in ("pos", "head", "entity")
        }
        docs.append(Doc.from_words(doc.words, columns, one_sentence=True))
        docs.append(Doc(doc.text, [rng.choice([gap, OPEN]) for gap in doc.gaps]))
    nlp = kugiri.train(docs, encoder=encoder, encoder_rate=1e-2, epochs=2)
    scores = kugiri.score(nlp, TEST_DOCS)
    assert min(scores.words.f1, *(scores.layers[name].f1 for name in ("upos", "uas", "entities"))) > 0.9
    assert nlp(TEXT).column("tag") is None


def test_other_components_come_from_the_base(encoder, small_analyzer):
    docs = generate_treebank(10, label="NEW")
    nlp = kugiri.train(docs, base=small_analyzer, layers=["entities"], encoder=encoder, frozen_layers=2, epochs=1)
    assert nlp.components.get_component("entities").labels == {"entity": ("NEW",)}
    assert nlp(TEXT).column("head") == small_analyzer(TEXT).column("head")
    key = "encoder.layer.1.output.dense.weight"
    pretrained = encoder_module.load_pretrained_encoder(encoder, None).transformer.state_dict()[key]
    assert (nlp.file.get_ndarray(f"transformer.weights.encoder.transformer.{key}") == pretrained.half().numpy()).all()


def test_resumed_run_gives_the_same_model(encoder, tmp_path, monkeypatch):
    docs = generate_treebank(20)
    options = {"encoder": encoder, "epochs": 2, "dev": TEST_DOCS[:5]}
    kugiri.train(docs, tmp_path / "expected.kugiri", **options)

    def interrupt(message):
        if message.startswith("encoder: epoch 2"):
            raise KeyboardInterrupt

    monkeypatch.setattr(encoder_trainer, "PROGRESS_INTERVAL_SECONDS", -1)
    monkeypatch.setattr(encoder_trainer, "CHECKPOINT_INTERVAL_SECONDS", -1)
    output = tmp_path / "resumed.kugiri"
    with pytest.raises(KeyboardInterrupt):
        kugiri.train(docs, output, progress=interrupt, **options)
    assert not output.exists()
    with pytest.raises(KugiriError, match="checkpoint of a run with other corpora or options"):
        kugiri.train(docs[1:], output, **options)
    messages = []
    kugiri.train(docs, output, progress=messages.append, **options)
    assert any("resuming after step" in message for message in messages)
    assert sum("development F1" in message for message in messages) == 1
    assert output.read_bytes() == (tmp_path / "expected.kugiri").read_bytes()
    with pytest.raises(ModelError, match="is not a checkpoint"):
        kugiri.train(docs, checkpoint=output, **options)


def test_command_trains_a_segmenter(encoder, tmp_path):
    (tmp_path / "corpus.txt").write_text("".join(" ".join(doc.words) + "\n" for doc in TEST_DOCS), "utf-8")
    arguments = ["train", str(tmp_path / "corpus.txt"), "-o", str(tmp_path / "model.kugiri"), "--encoder", encoder]
    result = CliRunner().invoke(app, [*arguments, "--encoder-layers", "1", "--epochs", "8", "--encoder-rate", "0.01"])
    assert result.exit_code == 0 and "encoder: epoch 8" in result.stderr
    nlp = kugiri.load(tmp_path / "model.kugiri")
    assert nlp.layers == ["words"] and nlp.cut("鳥が草花を見た") == ["鳥", "が", "草花", "を", "見た"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": None, "frozen_layers": 1}, "apply only with an encoder"),
        ({"frozen_layers": 3}, "at most the encoder's 2 layers, not 3"),
        ({"encoder_layers": 0}, "encoder_layers must be at least 1"),
        ({"encoder_rate": float("nan")}, "encoder_rate must be above 0"),
        ({"output": "model", "checkpoint": "model"}, "both the checkpoint and the output"),
    ],
)
def test_invalid_options_are_rejected(encoder, options, message):
    with pytest.raises(KugiriError, match=message):
        kugiri.train(TEST_DOCS, **{"encoder": encoder, **options})


def test_model_is_pickled_but_not_fine_tuned(nlp):
    assert pickle.loads(pickle.dumps(nlp))(TEXT).column("head") == nlp(TEXT).column("head")
    with pytest.raises(ModelError, match="was trained with an encoder, so it cannot be fine-tuned"):
        kugiri.train(TEST_DOCS, base=nlp)


def test_model_needs_the_extra_and_this_release(model_path, monkeypatch):
    monkeypatch.setattr(optional_imports, "find_spec", lambda name: None)
    with pytest.raises(KugiriError, match=r"trained with an encoder, and needs torch and transformers.*\[neural\]"):
        kugiri.load(model_path)
    monkeypatch.setattr(model_file, "LATEST_FORMAT_VERSION", 1)
    with pytest.raises(ModelError, match="is from a newer Kugiri"):
        kugiri.load(model_path)


@pytest.mark.parametrize(
    "change",
    [{"model_type": "llama"}, {"num_hidden_layers": 10**9}, {"hidden_size": 1 << 20}, {"hidden_act": []}],
    ids=str,
)
def test_invalid_encoder_config_is_reported(nlp, change):
    config = nlp.file.get_json("transformer.config")
    config["encoder"] |= change
    with pytest.raises(ModelError, match="is damaged"):
        Analyzer(nlp.file.with_arrays({"transformer.config": config})).cut(TEXT)


def test_stored_config_cannot_select_code(nlp):
    config = nlp.file.get_json("transformer.config")
    config["encoder"] |= {"attn_implementation": "missing", "auto_map": {"AutoModel": "missing.Model"}}
    assert Analyzer(nlp.file.with_arrays({"transformer.config": config})).cut(TEXT) == nlp.cut(TEXT)
