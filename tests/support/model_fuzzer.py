"""Run by test_checked_build: corrupts models while keeping their checksums valid, and exercises those that load."""

import random
from array import array
from contextlib import suppress
from itertools import combinations
from types import SimpleNamespace

import numpy as np

import kugiri
from kugiri import BOUNDARY, JOINED, OPEN
from kugiri.evaluation.edit_alignment import align_sequences
from kugiri.lm.conversion.beam_search import BeamSearch, CandidateList
from kugiri.lm.storage.quantized_table import QuantizedNgramTable
from kugiri.pipeline.segmenter import features
from kugiri.pipeline.segmenter.training.trainable_model import TrainableSegmenterModel
from kugiri.proofread.findings.typo_candidates import TypoCandidateGenerator
from kugiri.recipes.edge_features import NODE_ATTRIBUTE_NAMES, NODE_FEATURE_NAMES
from kugiri.recipes.edge_scorer import EdgeScorer
from kugiri.recipes.edge_trainer import EdgeExample, train_edge_model
from kugiri.serialization.model_file import ModelFile
from kugiri.text.attributes import COLUMNS
from support.synthetic_corpus import EDGE_CASE_STRINGS, generate_corpus, generate_treebank, generate_words

EDGE_CASE_VALUES = [0, -1, 1, 2, 255, 65535, 65536, 2**31, 2**70, 1e-320, float("nan"), None, "x", [], {}]
TREEBANK = generate_treebank(40)
WORDS = generate_words()
rng = random.Random(0)


class IsolatedModelFile(ModelFile):
    """Copies each array to a separate allocation, so that an overread is detected and does not hit the next array."""

    def __init__(self, data):
        super().__init__(data, "the corrupt model")

    def get_buffer(self, key):
        return memoryview(np.frombuffer(super().get_buffer(key), np.uint8).copy())


def corrupt_array(original):
    values = original.ravel().view(np.uint32 if original.dtype.kind == "f" else original.dtype).copy()
    # In a sparse table, the last value usually marks an empty slot.
    indices = np.flatnonzero(values != values[-1]) if len(set(values[:9999])) > 1 else np.arange(len(values))
    mutation = rng.choice(["truncate", "shuffle", "flip bits", "flip bits"])
    if mutation == "truncate":
        return values[: rng.randrange(len(values))]
    if mutation == "shuffle":
        values[indices] = np.random.default_rng(rng.randrange(99)).permutation(values[indices])
    else:
        for index in rng.choices(indices, k=rng.choice([1, 5, 200])):
            values[index] ^= values.dtype.type(1) << rng.randrange(8 * values.itemsize)
    return values


def corrupt_dict(original):
    key = rng.choice(list(original))
    value = original[key]
    if value and isinstance(value, list) and rng.random() < 0.8:
        value = value.copy()
        value[rng.randrange(len(value))] = rng.choice(EDGE_CASE_VALUES)
    else:
        value = rng.choice(EDGE_CASE_VALUES)
    return original | {key: value}


def corrupt_contents(contents, keys):
    """Return the bytes of a model file in which the value of one of `keys` is corrupt."""
    key = rng.choice(keys)
    if isinstance(contents[key], np.ndarray):
        value = corrupt_array(contents[key])
    elif isinstance(contents[key], dict):
        value = corrupt_dict(contents[key])
    else:
        value = rng.choice([{}, [1]])
    return bytes(ModelFile.build(contents | {key: value}).data)


def corrupt_header(data):
    data = bytearray(data)
    data[rng.randrange(int.from_bytes(data[:8], "little"))] = rng.choice(b'0123456789-e."\xff')
    return bytes(data)


def read_contents(file):
    """Return the contents of `file`, with configurations and indices parsed, and the keys of its non-empty arrays."""
    contents = file.get_arrays()
    keys = [key for key, values in contents.items() if len(values)]
    return contents | {key: file.get_json(key) for key in keys if key.endswith((".config", ".index"))}, keys


def drop_annotations(doc):
    """Return a copy of `doc` with about half of its token annotations."""
    annotations = {}
    for name, values in doc.annotations.items():
        annotations[name] = [rng.choice([value, None]) for value in values]
    return kugiri.Doc(doc.text, doc.gaps, annotations)


def exercise_analyzer(file):
    texts = ["".join(rng.choices(EDGE_CASE_STRINGS + WORDS, k=rng.choice([0, 1, 2, 9, 40]))) for _ in range(6)]
    nlp = kugiri.Analyzer(file, patterns=True)
    nlp.cut("".join(texts) * 30)
    for text in texts:
        nlp.add_words(word for word in (text[1:4], text[-2:]) if len(word.split()) == 1)
        nlp.cut(text)  # A modified analyzer allocates a new workspace, of exactly the required size.
        nlp.get_segmenter_component().segmenter.cut_lines(text, b", ")
        list(nlp(kugiri.Doc(text, rng.choices([OPEN, OPEN, BOUNDARY, JOINED], k=len(text) + 1))))
    nlp.cut_many(texts)
    nlp.explain(texts[0])
    if len(nlp.layers) > 1:
        # With 60 repetitions, the sentence exceeds the parser's window and a block of the entity decoder.
        sentence = "甲が鳥を見た" * rng.choice([1, 1, 1, 60])
        for doc in map(nlp, [*texts[:3], drop_annotations(rng.choice(TREEBANK)), sentence]):
            for name in COLUMNS:
                doc.confidence(name)
            assert all(argument.text for predicate in doc.predicates for argument in predicate.arguments)


def exercise_language_model(file):
    model = kugiri.lm.LanguageModel(file)
    sentences = [rng.choices(EDGE_CASE_STRINGS + WORDS[:30], k=rng.choice([0, 1, 9, 1500])) for _ in range(4)]
    model.score_many(sentences)
    model.word_scores(sentences[0], bos=False)
    candidates = []
    for _ in range(9):
        token_ids = [rng.choice([*range(40), 2**32 - 1])] * rng.choice([1, 1, 3, 512])
        candidates.append((str(token_ids[0]), [token_ids, token_ids[: rng.randrange(3)]], -rng.random()))
    candidate_list = CandidateList(candidates)
    edges = [(start, end, candidate_list) for start, end in combinations(range(7), 2) if rng.random() < 0.5]
    search = BeamSearch([(model.table, 1)] * rng.choice([1, 2]), rng.choice([1, 3]), rng.choice([1, 8]), 4)
    search.find_best_paths(edges, 6)
    align_sequences(*sentences[:2])


def fuzz_language_models():
    sentences = []
    for doc in generate_corpus(300):
        sentences.append([word for word in doc.words if word in WORDS[:30]])
    configurations = [{"order": 1}, {"order": 32}, {"kind": "composite", "classes": 6, "sequence_count": 2}]
    models = [kugiri.lm.train(sentences, warn=lambda message: None, **options) for options in configurations]
    for model in [*models, kugiri.lm.mix(models, weights=[1, 1, 1]).model]:
        contents, keys = read_contents(model.file)
        for _ in range(80):
            with suppress(kugiri.ModelError):
                exercise_language_model(IsolatedModelFile(corrupt_contents(contents, keys)))
        exercise_language_model(model.file)


def fuzz_recipe_edges():
    """Run the edge kernel on nodes with random features and random heads."""
    for node_count in (0, 1, 2, 40, 300):
        nodes = SimpleNamespace(
            node_count=node_count,
            features=array("I", rng.randbytes(4 * len(NODE_FEATURE_NAMES) * node_count)),
            attributes=array("Q", (rng.randrange(4) for _ in range(len(NODE_ATTRIBUTE_NAMES) * node_count))),
        )
        gold_edges = {node: {rng.randrange(-1, node_count): rng.choice("ab")} for node in range(node_count)}
        if node_count > 2:
            train_edge_model([EdgeExample(nodes, gold_edges)], None).predict(nodes)
        EdgeScorer(nodes, [(rng.randrange(-1, node_count), rng.randrange(32)) for _ in range(node_count)], None)


def fuzz_typo_candidates():
    """Run the typo candidate generator on tables of random bytes."""

    def generate_bytes(size):
        return memoryview(np.frombuffer(rng.randbytes(size), np.uint8).copy())

    unigrams = memoryview(np.full(80, -3, np.float32))
    token_ids = memoryview(np.arange(1 << 16, dtype=np.uint32) % 45)
    homophones = {"甲": "乙  丙丁戊己庚辛", "甲乙": ""}
    for bucket_count in (1, 3, 500):
        table = QuantizedNgramTable(40, unigrams, generate_bytes(64 * bucket_count), rng.choice([2, 4, 32]))
        texts = ["".join(rng.choices([*EDGE_CASE_STRINGS, *"甲甲乙がが"], k=length)) for length in (0, 1, 2, 5, 3000)]
        generator = TypoCandidateGenerator(table, token_ids, generate_bytes(8 << 18), homophones, texts)
        for text in texts:
            generator.generate_candidates(text, 0, (0.0,) * 6)


def fuzz_analyzers():
    """Return the numbers of corrupt models that were accepted and rejected."""
    targets = []
    for templates in ("six", "pointwise"):
        nlp = kugiri.train(generate_corpus(60), lexicons=kugiri.Lexicon(WORDS), templates=templates, epochs=2)
        contents = TrainableSegmenterModel.from_model(nlp.segmenter_model).to_arrays()
        # Repeated keys are chosen more often.
        targets.append((nlp, contents, [*contents, "words.cells", "words.cells", "words.config", "words.pages"]))
    nlp = kugiri.train([*TREEBANK, *map(drop_annotations, TREEBANK)], language="ja", epochs=2)
    contents, keys = read_contents(nlp.file)
    targets.append((nlp, contents, [key for key in keys if not key.startswith("words.")]))

    accepted_count = 0
    rejected_count = 0
    for nlp, contents, keys in targets:
        for iteration in range(300):
            data = corrupt_contents(contents, keys) if iteration % 5 else corrupt_header(nlp.file.data)
            try:
                exercise_analyzer(IsolatedModelFile(data))
                accepted_count += 1
            except kugiri.ModelError:
                rejected_count += 1
            exercise_analyzer(nlp.file)
    return accepted_count, rejected_count


if __name__ == "__main__":
    fuzz_typo_candidates()
    fuzz_recipe_edges()
    fuzz_language_models()
    print(features.__file__, *fuzz_analyzers(), sep="\n")
