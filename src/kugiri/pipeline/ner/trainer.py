"""Training the entity recognizer."""

from collections.abc import Sequence

from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.training import OptimizerConfig, TrainingState
from kugiri.pipeline.dataset import ComponentTrainer, TrainingDataset, check_label_count
from kugiri.pipeline.features.feature_names import WINDOW_FEATURE_NAMES
from kugiri.pipeline.features.token_features import TokenFeatureMatrix
from kugiri.pipeline.ner.model import EntityRecognizer
from kugiri.pipeline.ner.scorer import MAX_ENTITY_TYPES, EntityWorkspace

TEMPLATES = """
    bias word0 first0 last0 start0 ending0 shape0+length0 listed0 senses0 cluster0 tag0
    word-1 word1 word-2 word2 last-1 last1 first1 tag-1 tag1 cluster-1 cluster1 listed-1 listed1
    word-1+word0 word0+word1 word1+word2 word-2+word-1 tag-1+tag0 tag0+tag1 tag0+word1 word-1+tag0
    pos-1+pos0+pos1 pos0+pos1+pos2 pos-2+pos-1+pos0 shape-1+shape0+shape1
""".split()
OPTIMIZER_CONFIG = OptimizerConfig(learning_rate=0.1, dropout=0.1, table_bytes_per_example=16, max_table_bits=22)
# The softmax margin of O at the tokens of gold entities, which trades precision for recall.
MARGIN = 0.8
EPOCHS = 10


def collect_entity_types(dataset: TrainingDataset, base: EntityRecognizer | None) -> list[str]:
    """Return the types of `base`, followed by the new ones."""
    base_types = base.entity_types if base else []
    corpus_types = [tag[2:] for tag in dataset.get_annotations("entity") if tag and tag != "O"]
    entity_types = list(dict.fromkeys([*base_types, *corpus_types]))
    check_label_count("entity types", len(entity_types), MAX_ENTITY_TYPES)
    return entity_types


def train_entity_recognizer(
    dataset: TrainingDataset,
    features: TokenFeatureMatrix,
    base: EntityRecognizer | None,
    optimizer_config: OptimizerConfig = OPTIMIZER_CONFIG,
    added_scores: object = None,
) -> EntityRecognizer:
    """Train on the annotated tokens, of which a sentence may have any number. `EntityWorkspace` has `added_scores`."""
    tags = dataset.get_annotations("entity")
    entity_types = collect_entity_types(dataset, base)
    initial = EntityRecognizer(entity_types, base.model if base else LinearModel.zeros(TEMPLATES, WINDOW_FEATURE_NAMES))
    gold_tags = initial.encode_tags(tags)
    workspace = EntityWorkspace(initial.scorer, features, added_scores)
    dataset.options.progress(f"entities: {len(entity_types)} types, {len(tags) - tags.count(None):,} words")

    def update(sentence: int, states: Sequence[TrainingState]) -> None:
        tokens = dataset.get_token_slice(sentence)
        sample_weight = dataset.sample_weights[sentence]
        workspace.update(states[0].optimizer, tokens.start, tokens.stop, gold_tags, sample_weight, MARGIN)

    trainer = ComponentTrainer(dataset, [initial.model], [optimizer_config], update)
    (model,) = trainer.train(dataset.find_annotated_sentences(tags), EPOCHS)
    return EntityRecognizer(entity_types, model, base.grammar if base else None)
