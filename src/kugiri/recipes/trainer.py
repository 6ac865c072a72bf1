"""`train`: training a recipe model on fully or partially annotated graphs."""

import os
from collections.abc import Iterable, Sequence
from random import Random

from kugiri.analyzer import Analyzer
from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.training import OptimizerConfig
from kugiri.pipeline.dataset import TrainingDataset, TrainingOptions
from kugiri.pipeline.features.feature_names import WINDOW_FEATURE_NAMES
from kugiri.pipeline.ner import trainer as ner_trainer
from kugiri.pipeline.ner.model import EntityRecognizer
from kugiri.recipes.dataset import GraphSource, analyze_steps, collect_graphs, restrict_to_steps
from kugiri.recipes.document_structure import DocumentStructure
from kugiri.recipes.edge_features import NodeFeatures
from kugiri.recipes.edge_model import ROOT
from kugiri.recipes.edge_trainer import EdgeExample, train_edge_model
from kugiri.recipes.entities import annotate_entities, augment_by_substitution
from kugiri.recipes.graph import Graph
from kugiri.recipes.reader import ModelSource, Reader, check_language, is_recipe_model, load_analyzer, load_edge_model
from kugiri.serialization.model_file import check_model_output
from kugiri.text.doc import Doc
from kugiri.training import api as training
from kugiri.util import outputs
from kugiri.util.files import FilePath

ENTITY_TEMPLATES = (
    ner_trainer.TEMPLATES
    + """
    long_ending0 ending0+tag0 last0+tag0 first0+length0 last0+length0 usual0 coarse0 word0+tag0 word0+pos1 word0+pos-1
    word-1+word1
    word-1+cluster0 cluster0+word1 last-1+first0 last0+first1 word-1+word0+word1 word-2+word-1+word0 word0+word1+word2
    word-2+word0 word0+word2
    word-1+ending0 shape0+word1 shape0+word-1 word-1+shape0+word1 pos-2+word-1 word1+pos2 start1 ending-1
""".split()
)
# The segmenter is trained too if it misses a boundary of more than this fraction of the entities.
MAX_MISSEGMENTED_FRACTION = 0.04
SEGMENTER_EPOCHS = 8
# Most words of a recipe are in entities, so it needs a larger weight table than other text of its length.
ENTITY_TABLE_BITS = 22
ENTITY_OPTIMIZER_CONFIG = OptimizerConfig(
    learning_rate=0.2, dropout=0.3, table_bytes_per_example=0, max_table_bits=ENTITY_TABLE_BITS
)
# The copies of each recipe in the training data: unchanged ones, and ones with substituted entities.
ORIGINAL_COPY_COUNT = 3
AUGMENTED_COPY_COUNT = 2


def train_entities(nlp: Analyzer, recipes: Sequence[tuple[DocumentStructure, Graph]], foods: Iterable[str]) -> Analyzer:
    """Return `nlp` with its entity recognizer, and if necessary its segmenter, trained on `recipes`."""
    docs = []
    node_count = missegmented_count = 0
    for structure, graph in recipes:
        doc, error_count = annotate_entities(nlp, structure.step_text, graph.nodes)
        docs.append(doc)
        node_count += len(graph.nodes)
        missegmented_count += error_count
    if missegmented_count > MAX_MISSEGMENTED_FRACTION * node_count:
        segmented_docs = [Doc(doc.text, doc.gaps) for doc in docs]
        nlp = training.train(segmented_docs, base=nlp, layers=["words"], stop_early=False, epochs=SEGMENTER_EPOCHS)
    if is_recipe_model(nlp):
        base = nlp.components.require_component(EntityRecognizer)
    else:
        # A general model's recognizer has other entity types.
        base = EntityRecognizer([], LinearModel.zeros(ENTITY_TEMPLATES, WINDOW_FEATURE_NAMES, ENTITY_TABLE_BITS))
    food_docs = [nlp(food.strip()) for food in foods if food.strip()]
    rng = Random(0)
    examples = docs * ORIGINAL_COPY_COUNT
    for _ in range(AUGMENTED_COPY_COUNT):
        examples += augment_by_substitution(docs, food_docs, rng)
    dataset = TrainingDataset(examples, [1.0] * len(examples), TrainingOptions(epochs=ner_trainer.EPOCHS))
    features = dataset.extract_tagged_features(nlp.components)
    recognizer = ner_trainer.train_entity_recognizer(dataset, features, base, ENTITY_OPTIMIZER_CONFIG)
    return Analyzer(nlp.file.with_arrays(recognizer.to_arrays()))


def create_edge_example(nlp: Analyzer, structure: DocumentStructure, graph: Graph) -> EdgeExample:
    gold_edges: dict[int, dict[int, str]] = {} if graph.root is None else {graph.root: {ROOT: ""}}
    for source, target, label in graph.edges:
        gold_edges.setdefault(source, {})[target] = label
    doc = analyze_steps(nlp, structure, graph.nodes)
    return EdgeExample(NodeFeatures(doc, graph.nodes, structure.steps, nlp.language == "ja"), gold_edges)


def train(
    graphs: GraphSource,
    output: FilePath | None = None,
    *,
    base: ModelSource,
    entities: bool = True,
    foods: Iterable[str] = (),
    encoding: str | None = None,
) -> Reader:
    """Train a recipe model on flow graphs, whose edges may be partially annotated.

    Args:
        graphs: A file of graphs, or any number of files, `Graph` and `Recipe` objects, and JSON mappings.
        output: The path to save the model to, if any.
        base: A recipe model to fine-tune ("ja", "zh", "en" or a path), or a general `Analyzer` to build a new one on.
        entities: Whether to train the entity recognizer, which requires all entities to be annotated. A new model's
            recognizer is always trained.
        foods: Additional food names for the entity recognizer to learn.
        encoding: The encoding of the files. By default, it is detected.

    Returns:
        A reader that uses the new model.

    Raises:
        KugiriError: If a graph is invalid, or the graphs have no nodes or are not in the language of `base`.
    """
    sources = [graphs] if isinstance(graphs, str | os.PathLike) else list(graphs)
    # `base` is not among the protected inputs: a recipe model may replace the one that it continues from.
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    check_model_output(output, outputs.FileKind.RECIPE_MODEL, paths)
    nlp = load_analyzer(base).derive_base()
    all_recipes = map(restrict_to_steps, collect_graphs(sources, encoding))
    recipes = [(structure, graph) for structure, graph in all_recipes if graph.nodes]
    check_language(nlp.language, [graph.text for _, graph in recipes])
    base_edge_model = load_edge_model(nlp) if is_recipe_model(nlp) else None
    if entities or base_edge_model is None:
        nlp = train_entities(nlp, recipes, foods)
    examples = [create_edge_example(nlp, structure, graph) for structure, graph in recipes if graph.edges]
    if examples or base_edge_model is None:
        nlp = Analyzer(nlp.file.with_arrays(train_edge_model(examples, base_edge_model).to_arrays()))
    if output is not None:
        nlp.save(output)
    return Reader(nlp)
