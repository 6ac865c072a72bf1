"""Training the components above the segmenter, each on the predictions of those that it requires."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from kugiri.pipeline.component import Component
from kugiri.pipeline.dataset import TrainingDataset, TrainingOptions
from kugiri.pipeline.features.lexeme_table import LexemeTable
from kugiri.pipeline.form_selection.trainer import create_untrained_selector, train_form_selector
from kugiri.pipeline.lemmatizer import Lemmatizer
from kugiri.pipeline.loader import ComponentLoader
from kugiri.pipeline.neural.trainer import train_entities, train_trees
from kugiri.pipeline.pipeline import Pipeline
from kugiri.pipeline.predicate_arguments.model import PredicateArgumentLabeler
from kugiri.pipeline.predicate_arguments.trainer import create_untrained_labeler, train_argument_labeler
from kugiri.pipeline.readings.japanese_rules import KANA_PATTERN
from kugiri.pipeline.readings.model import ReadingPredictor, detect_script
from kugiri.pipeline.segmenter.component import SegmenterComponent
from kugiri.pipeline.segmenter.model import SegmenterModel
from kugiri.pipeline.tagger.model import Tagger
from kugiri.pipeline.tagger.trainer import DEFAULT_TEMPLATE_COUNT, add_ambiguity_classes, train_tagger
from kugiri.serialization.model_file import ModelFile
from kugiri.text.alignment import find_overlapping_tokens
from kugiri.text.attributes import COMPONENT_BY_COLUMN
from kugiri.text.constants import BOUNDARY
from kugiri.text.doc import Doc
from kugiri.text.lexicon import Lexicon
from kugiri.util.hashing import hash_string


@dataclass(frozen=True)
class TrainingConfig:
    """The data and the options of one call to `train_components`. `weights` has one element per document."""

    docs: Sequence[Doc]
    weights: Sequence[float]
    options: TrainingOptions
    language: str | None = None
    lexicons: Sequence[Lexicon] = ()
    clusters: Mapping[str, str] = field(default_factory=dict)
    tag_template_count: int = DEFAULT_TEMPLATE_COUNT

    def select_docs(self, names: Collection[str]) -> tuple[list[Doc], list[float]]:
        """Return the documents that annotate any of the components `names`, and their weights."""
        indices = [index for index, doc in enumerate(self.docs) if not get_annotated_components(doc).isdisjoint(names)]
        # A lexicon may be the only training data, but a dataset cannot be empty.
        indices = indices or [0]
        return [self.docs[index] for index in indices], [self.weights[index] for index in indices]


def get_annotated_components(doc: Doc) -> set[str]:
    """Return the components that can train on `doc`. Relations without heads are no training data."""
    return {
        COMPONENT_BY_COLUMN[column]
        for column, values in doc.annotations.items()
        if column in COMPONENT_BY_COLUMN and column != "dep" and values.count(None) < len(values)
    }


def train_components(file: ModelFile, names: Collection[str], config: TrainingConfig) -> ModelFile:
    """Return `file` with the components `names` trained, or fine-tuned where it already has them."""
    token_level_names = [name for name in names if name != "predicates"]
    if token_level_names:
        file = file.with_arrays(train_token_level_components(file, token_level_names, config))
    if "trees" in ComponentLoader(file).names:
        file = file.with_arrays(build_argument_labeler(file, config, train="predicates" in names).to_arrays())
    return file


def create_pipeline(file: ModelFile) -> Pipeline:
    model = SegmenterModel(file)
    return Pipeline(SegmenterComponent(model, model.built_in_patterns), ComponentLoader(file))


def complete_segmentation(doc: Doc, pipeline: Pipeline) -> Doc:
    """Return `doc` fully segmented. If it annotates only entities, they are projected onto the model's own tokens."""
    if get_annotated_components(doc) != {"entities"}:
        return doc.with_predictor(pipeline) if doc.is_partial else doc
    gaps = bytearray(len(doc.text) + 1)
    for entity in doc.entities:
        gaps[entity.start] = gaps[entity.end] = BOUNDARY
    segmented = Doc(doc.text, gaps, predictor=pipeline)
    if segmented.token_offset_bytes == doc.token_offset_bytes:
        return doc
    source_tags = doc.annotations["entity"]
    tags = []
    for token in segmented:
        sources = find_overlapping_tokens(doc, token)
        tag = source_tags[sources[0]] if sources and all(source_tags[source] for source in sources) else None
        if tag and tag != "O" and doc[sources[0]].start < token.start:
            tag = "I" + tag[1:]
        tags.append(tag)
    return Doc(doc.text, segmented.gaps, {"entity": tags}, one_sentence=doc.one_sentence)


def build_lexeme_table(base: ComponentLoader, config: TrainingConfig) -> LexemeTable:
    """Return the lexeme table of `base`, extended by the lexicons and the clusters of `config`."""
    if "traits.slots" in base.file.keys:
        table = base.lexeme_table
    else:
        table = LexemeTable.create_empty(base.file.get_json("words.source")["variants"])
    table = table.with_lexicons(config.lexicons)
    if config.clusters:
        word_hashes = table.hash_words(list(config.clusters))
        table = table.with_feature("cluster", word_hashes, map(hash_string, config.clusters.values()))
    return table


def find_downstream_sentences(dataset: TrainingDataset) -> NDArray[np.intp]:
    """Return the sentences on which components other than the tagger train. They need out-of-fold tags."""
    sentences = [
        dataset.find_annotated_sentences(dataset.get_annotations(column))
        for column, name in COMPONENT_BY_COLUMN.items()
        if name != "tags"
    ]
    return np.unique(np.concatenate(sentences))


def create_reading_predictor(dataset: TrainingDataset, lexicons: Sequence[Lexicon]) -> ReadingPredictor:
    """Return an untrained predictor for the script of the readings in the training data."""
    entries = chain.from_iterable(lexicon.get_entries() for lexicon in lexicons)
    readings = chain(dataset.get_annotations("reading"), (entry.reading for entry in entries))
    return create_untrained_selector(ReadingPredictor, {"script": detect_script(filter(None, readings))})


def train_token_level_components(file: ModelFile, names: Collection[str], config: TrainingConfig) -> dict[str, object]:
    """Train the components that read only token features. Return their arrays and those of the lexeme table."""
    pipeline = create_pipeline(file)
    base: ComponentLoader = pipeline.components
    docs, weights = config.select_docs(names)
    dataset = TrainingDataset([complete_segmentation(doc, pipeline) for doc in docs], weights, config.options)
    lexeme_table = build_lexeme_table(base, config)
    trained: list[Component] = []
    if "tags" in names:
        lexeme_table = add_ambiguity_classes(lexeme_table, dataset)
        features = dataset.extract_features(lexeme_table.create_extractor())
        sentences = find_downstream_sentences(dataset)
        base_tagger = base.find_component(Tagger)
        trained.append(train_tagger(dataset, features, base_tagger, sentences, config.tag_template_count))
    else:
        features = dataset.extract_tagged_features(base, lexeme_table.create_extractor())
    if "lemmas" in names:
        lemmatizer = base.find_component(Lemmatizer) or create_untrained_selector(Lemmatizer, {})
        trained.append(train_form_selector(dataset, features, lemmatizer, config.lexicons))
    if "readings" in names:
        predictor = base.find_component(ReadingPredictor) or create_reading_predictor(dataset, config.lexicons)
        trained.append(train_form_selector(dataset, features, predictor, config.lexicons))
    if "entities" in names:
        trained.append(train_entities(dataset, features, base))
    if "trees" in names:
        trained.append(train_trees(dataset, features, base))
    arrays = lexeme_table.to_arrays()
    for component in trained:
        arrays.update(component.to_arrays())
    return arrays


def build_argument_labeler(file: ModelFile, config: TrainingConfig, *, train: bool) -> PredicateArgumentLabeler:
    """Return the `predicates` component of a model with a parser. If it has never been trained, it is only rules."""
    pipeline = create_pipeline(file)
    components: ComponentLoader = pipeline.components
    base = components.find_component(PredicateArgumentLabeler) or create_untrained_labeler()
    language = config.language or base.language
    if not language and 2 * sum(bool(KANA_PATTERN.search(doc.text)) for doc in config.docs) > len(config.docs):
        language = "ja"
    labeler = PredicateArgumentLabeler(language, base.roles_by_marker, base.model)
    if not train:
        return labeler
    gold_docs, weights = config.select_docs(["predicates"])
    docs = [Doc(doc.text, one_sentence=doc.one_sentence, predictor=pipeline) for doc in gold_docs]
    dataset = TrainingDataset(docs, weights, config.options)
    return train_argument_labeler(dataset, dataset.extract_tagged_features(components), gold_docs, labeler)
