"""Fine-tuning a base model on annotated sentences. `retraining_config` has the learning rates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kugiri.analyzer import Analyzer
from kugiri.annotation import retraining_config
from kugiri.annotation.augmentation import add_confident_boundaries, augment_entity_contexts, crop_to_annotations
from kugiri.annotation.sentence_annotation import ALL_COMPONENTS, SentenceAnnotation
from kugiri.pipeline.component import LINEAR_ARCHITECTURE
from kugiri.pipeline.dataset import TrainingOptions
from kugiri.pipeline.loader import COMPONENT_NAMES, get_component_class
from kugiri.pipeline.segmenter.training.config import SegmenterConfig
from kugiri.pipeline.segmenter.training.incremental import IncrementalTrainer
from kugiri.pipeline.segmenter.training.trainer import NoTrainingSignalError
from kugiri.serialization.model_file import ModelContents
from kugiri.training.component_training import TrainingConfig, get_annotated_components, train_components
from kugiri.util.concurrency import cached_property

# The components that marks can train, in pipeline order.
TRAINABLE_COMPONENTS = tuple(name for name in COMPONENT_NAMES if name in ALL_COMPONENTS)
SEGMENTER_CONFIG = SegmenterConfig(
    rate=retraining_config.SEGMENTER_LEARNING_RATE,
    margin=retraining_config.SEGMENTER_MARGIN,
    epochs=retraining_config.SEGMENTER_EPOCHS,
    stop_early=False,
)


class TrainingInputs(NamedTuple):
    """Everything that determines a fine-tuned component, apart from the base model."""

    annotations: list[tuple[str, tuple[object, ...]]]
    upstream_components: tuple["TrainedComponent | None", ...]


@dataclass(frozen=True, eq=False)
class TrainedComponent:
    """The result of one training run. It compares by identity, so a retrained component is never equal to the last."""

    inputs: TrainingInputs
    arrays: ModelContents


class BaseModel:
    """The model that fine-tuning starts from, with the state that all its trainers share."""

    def __init__(self, analyzer: Analyzer) -> None:
        self.analyzer = analyzer.derive_base()
        self.file = self.analyzer.file.with_arrays({})
        self.entity_labels: Sequence[str] = ()
        self.has_neural_entities = False
        if "entities" in self.analyzer.layers:
            recognizer = self.analyzer.components.get_component("entities")
            self.entity_labels = recognizer.labels["entity"]
            self.has_neural_entities = recognizer.architecture != LINEAR_ARCHITECTURE

    @cached_property
    def segmenter_trainer(self) -> IncrementalTrainer:
        return IncrementalTrainer(self.analyzer.segmenter_model, retraining_config.SEGMENTER_INITIAL_ACCUMULATOR)


def _get_upstream_components(component: str) -> Sequence[str]:
    return () if component == "words" else get_component_class(component).requires


class IncrementalPipelineTrainer:
    """Retrains a component when its annotations or an upstream component change.

    Each run starts from the base model, so undoing an answer restores the previous model exactly.

    Attributes:
        base: The base model.
        trained_components: The components that have annotations, by name.
    """

    def __init__(self, base: BaseModel) -> None:
        self.base = base
        self.trained_components: dict[str, TrainedComponent] = {}
        self._analyzer = base.analyzer

    def train(
        self, examples: Sequence[SentenceAnnotation], components: Collection[str] = TRAINABLE_COMPONENTS
    ) -> Analyzer:
        """Bring `components` up to date with `examples`, and return the model.

        If all components are updated, the result depends only on the base model and `examples`.
        """
        for component in TRAINABLE_COMPONENTS:
            if component in components and self._update_component(component, examples):
                self._analyzer = self._build_analyzer(TRAINABLE_COMPONENTS)
        return self._analyzer

    def _update_component(self, component: str, all_examples: Sequence[SentenceAnnotation]) -> bool:
        """Retrain `component` if its inputs have changed, and return whether they have."""
        examples = []
        annotations = []
        for example in all_examples:
            example_annotations = example.get_component_annotations(component)
            if example_annotations:
                examples.append(example)
                annotations.append((example.text, example_annotations))
        if not examples:
            return self.trained_components.pop(component, None) is not None

        upstream_components = tuple(self.trained_components.get(name) for name in _get_upstream_components(component))
        inputs = TrainingInputs(annotations, upstream_components)
        previous = self.trained_components.get(component)
        if previous is not None and previous.inputs == inputs:
            return False
        if component == "words":
            arrays = self._train_segmenter(examples)
        else:
            arrays = self._train_token_component(component, examples)
        self.trained_components[component] = TrainedComponent(inputs, arrays)
        return True

    def _build_analyzer(self, components: Collection[str]) -> Analyzer:
        """Return the base model with the fine-tuned versions of `components`."""
        arrays: dict[str, object] = {}
        # Several components may bring a lexeme table. In this order, the most upstream one's is kept.
        for component in reversed(TRAINABLE_COMPONENTS):
            if component in components and component in self.trained_components:
                arrays.update(self.trained_components[component].arrays)
        if not arrays:
            return self.base.analyzer
        drop_prefix = "words." if "words.config" in arrays else None
        return Analyzer(self.base.file.with_arrays(arrays, drop_prefix))

    def _train_segmenter(self, examples: Sequence[SentenceAnnotation]) -> ModelContents:
        docs = list(add_confident_boundaries(self.base.analyzer, examples))
        try:
            return self.base.segmenter_trainer.train(docs, SEGMENTER_CONFIG)
        except NoTrainingSignalError:
            return {}

    def _train_token_component(self, component: str, examples: Sequence[SentenceAnnotation]) -> ModelContents:
        upstream_analyzer = self._build_analyzer(_get_upstream_components(component))
        docs = [example.to_doc(upstream_analyzer.get_pipeline(), [component]) for example in examples]
        docs = [doc for doc in docs if component in get_annotated_components(doc)]
        if not docs:
            return {}
        if component in ("tags", "entities"):
            # An encoder reads the whole sentence, so cropping would change its states.
            reads_sentence = component == "entities" and self.base.has_neural_entities
            cropped_docs = docs if reads_sentence else map(crop_to_annotations, docs)
            docs = [*cropped_docs, *augment_entity_contexts(docs, self.base.entity_labels)]
        options = TrainingOptions(
            epochs=SegmenterConfig.epochs,
            learning_rate_multiplier=retraining_config.LEARNING_RATE_MULTIPLIERS.get(component, 1.0),
        )
        config = TrainingConfig(docs, [1.0] * len(docs), options, language=upstream_analyzer.language)
        initial_file = self.base.file if upstream_analyzer is self.base.analyzer else upstream_analyzer.file
        trained_file = train_components(initial_file, [component], config)
        arrays: dict[str, object] = {}
        for prefix in self._get_array_prefixes(component):
            arrays.update(trained_file.get_arrays(prefix))
        return arrays

    def _get_array_prefixes(self, component: str) -> list[str]:
        """Return the prefixes of the model file's arrays that training `component` produces."""
        prefixes = [f"{component}."]
        if component == "tags" or "traits.slots" not in self.base.file.keys:
            prefixes.append("traits.")  # the lexeme table
        if component == "trees":
            prefixes.append("predicates.")
        return prefixes
