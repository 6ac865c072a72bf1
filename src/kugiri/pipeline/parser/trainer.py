"""Training the dependency parser, one stage at a time."""

from array import array
from collections import Counter
from collections.abc import Sequence

from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.training import OptimizerConfig, TrainingState
from kugiri.ml.linear.weight_table import PADDING_BYTES
from kugiri.pipeline.component import encode_constraints
from kugiri.pipeline.dataset import ComponentTrainer, TrainingDataset, check_label_count
from kugiri.pipeline.features.token_features import TokenFeatureMatrix
from kugiri.pipeline.parser import templates
from kugiri.pipeline.parser.model import DependencyParser, StageParameters
from kugiri.pipeline.parser.stage import ParserStage, ParserWorkspace
from kugiri.text.constants import ROOT

# For the arc model and the relation model of the first stage, and of the later stages.
COARSE_OPTIMIZER_CONFIGS = (
    OptimizerConfig(learning_rate=0.15, dropout=0.0, table_bytes_per_example=8, max_table_bits=20),
    OptimizerConfig(learning_rate=0.2, dropout=0.0, table_bytes_per_example=3, max_table_bits=19),
)
FINE_OPTIMIZER_CONFIGS = (
    OptimizerConfig(learning_rate=0.04, dropout=0.3, table_bytes_per_example=12, max_table_bits=21),
    OptimizerConfig(learning_rate=0.1, dropout=0.2, table_bytes_per_example=6, max_table_bits=20),
)
# For each stage, the head probability below which a candidate is pruned in training. A new model stores these values,
# and inference multiplies the stored ones by `model.INFERENCE_THRESHOLD_MULTIPLIER`.
TRAINING_PRUNING_THRESHOLDS = (0.0005, 0.003, 0.0)
EPOCHS = 6


def create_untrained_stages() -> list[StageParameters]:
    stages = []
    for index, threshold in enumerate(TRAINING_PRUNING_THRESHOLDS):
        arc_templates = templates.FINE_ARC_TEMPLATES if index else templates.COARSE_ARC_TEMPLATES
        relation_templates = templates.FINE_RELATION_TEMPLATES if index else templates.COARSE_RELATION_TEMPLATES
        arc_model = LinearModel.zeros(arc_templates, templates.ARC_CONTEXT_FEATURE_NAMES)
        relation_model = LinearModel.zeros(relation_templates, templates.ARC_CONTEXT_FEATURE_NAMES)
        stages.append(StageParameters(arc_model, relation_model, threshold))
    return stages


def encode_relations(dataset: TrainingDataset, base_relations: Sequence[str]) -> tuple[list[str], "array[int]"]:
    """Return `base_relations` followed by the new ones, and as constraints the relation of each annotated arc."""
    arcs = zip(dataset.get_annotations("head"), dataset.get_annotations("dep"), strict=True)
    arc_relations = [None if head in (None, ROOT) else relation for head, relation in arcs]
    corpus_relations = [relation for relation, _ in Counter(filter(None, arc_relations)).most_common()]
    relations = list(dict.fromkeys([*base_relations, *corpus_relations])) or ["dep"]
    check_label_count("relations", len(relations), PADDING_BYTES)
    relation_ids = {relation: relation_id for relation_id, relation in enumerate(relations)}
    return relations, encode_constraints(relation_ids.get(relation or "") for relation in arc_relations)


def train_parser(
    dataset: TrainingDataset, features: TokenFeatureMatrix, base: DependencyParser | None
) -> DependencyParser:
    """Train on the annotated arcs, of which a sentence may have any number."""
    heads = dataset.get_annotations("head")
    relations, gold_relations = encode_relations(dataset, base.relations if base else [])
    initial = DependencyParser(relations, base.parameters if base else create_untrained_stages())
    gold_heads = encode_constraints(heads)
    sentences = dataset.find_annotated_sentences(heads)
    workspace = ParserWorkspace(features)
    stage_count = len(initial.stages)
    arc_count = len(heads) - heads.count(None)

    def load_sentence(sentence: int, stage_index: int) -> None:
        workspace.start_sentence(dataset.sentence_starts[sentence], dataset.sentence_starts[sentence + 1])
        if stage_index > 0:
            initial.stages[stage_index].load_previous_tree(workspace)

    def train_stage(stage_index: int) -> StageParameters:
        def update(sentence: int, states: Sequence[TrainingState]) -> None:
            load_sentence(sentence, stage_index)
            sample_weight = dataset.sample_weights[sentence]
            initial.stages[stage_index].update(states[0].optimizer, states[1].optimizer, workspace, sample_weight)

        dataset.options.progress(f"trees: stage {stage_index + 1} of {stage_count}, {arc_count:,} arcs")
        arc_model, relation_model, threshold = initial.parameters[stage_index]
        optimizer_configs = FINE_OPTIMIZER_CONFIGS if stage_index else COARSE_OPTIMIZER_CONFIGS
        trainer = ComponentTrainer(dataset, [arc_model, relation_model], optimizer_configs, update)
        workspace.set_annotations(gold_heads, gold_relations)
        arc_model, relation_model = trainer.train(sentences, EPOCHS)
        if stage_index + 1 < stage_count:
            # Every fold trains before any parses, because parsing replaces the predictions that training reads.
            folds = list(trainer.jackknife(sentences, sentences))
            workspace.set_annotations(None, None)
            for (fold_arc_model, fold_relation_model), held_out in folds:
                stage = ParserStage(fold_arc_model, fold_relation_model, relations, threshold)
                for sentence in held_out:
                    load_sentence(sentence, stage_index)
                    stage.parse_sentence(workspace)
        return StageParameters(arc_model, relation_model, threshold)

    return DependencyParser(relations, [train_stage(index) for index in range(stage_count)])
