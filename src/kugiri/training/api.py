"""The public `train` and `score` functions."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import tee
from typing import cast

from kugiri.analyzer import Analyzer, load
from kugiri.errors import KugiriError
from kugiri.evaluation.components import Scores, score_docs
from kugiri.pipeline.dataset import TrainingOptions, ignore_progress
from kugiri.pipeline.loader import COMPONENT_NAMES
from kugiri.pipeline.segmenter.training.config import SegmenterConfig
from kugiri.pipeline.segmenter.training.trainable_model import TrainableSegmenterModel
from kugiri.pipeline.segmenter.training.trainer import TrainingCorpus, train_segmenter
from kugiri.pipeline.tagger.trainer import DEFAULT_TEMPLATE_COUNT, THRESHOLDS_BY_TEMPLATE_COUNT
from kugiri.serialization.model_file import ModelFile, check_model_output
from kugiri.text.attributes import describe_component_choices
from kugiri.text.doc import Doc
from kugiri.text.lexicon import Lexicon
from kugiri.training.component_training import TrainingConfig, get_annotated_components, train_components
from kugiri.training.corpus_reader import Corpora, Corpus, CorpusReader, WordList, is_character_level, normalize_corpora
from kugiri.training.encoder_config import DEFAULT_ENCODER_RATE, EncoderConfig, resolve_checkpoint
from kugiri.util.files import FilePath
from kugiri.util.optional_imports import require_extra
from kugiri.util.outputs import get_model_kind

__all__ = ["Corpus", "score", "train"]

DEFAULT_STANDARD = "main"
MAX_CORPUS_WEIGHT = 100
# Country codes that are commonly given in place of a language code.
COUNTRY_CODES = ("cn", "jp", "tw")


def train(
    corpora: Corpora,
    output: FilePath | None = None,
    *,
    base: Analyzer | FilePath | None = None,
    layers: Iterable[str] | None = None,
    lexicons: WordList | Iterable[WordList] = (),
    clusters: Mapping[str, str] | None = None,
    tag_templates: int = DEFAULT_TEMPLATE_COUNT,
    dev: Corpora = (),
    language: str | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
    progress: Callable[[str], None] | None = None,
    tags: int | None = None,
    templates: str | None = None,
    patterns: bool | None = None,
    variants: Mapping[str, str] | None = None,
    corpus_words: bool = SegmenterConfig.corpus_words,
    all_standards: bool = SegmenterConfig.all_standards,
    epochs: int | None = None,
    stop_early: bool = SegmenterConfig.stop_early,
    rate: float = SegmenterConfig.rate,
    margin: float = SegmenterConfig.margin,
    prune: float = SegmenterConfig.prune,
    seed: int = SegmenterConfig.seed,
    encoder: FilePath | None = None,
    encoder_layers: int | None = None,
    frozen_layers: int = 0,
    encoder_rate: float = DEFAULT_ENCODER_RATE,
    checkpoint: FilePath | None = None,
) -> Analyzer:
    """Train a model from fully or partially annotated corpora.

    The model segments by the standard of the first corpus. Where `tags`, `templates` or `patterns` is None, the value
    is that of `base`, or the default without one.

    Args:
        corpora: Corpus files, `Corpus` objects or documents.
        output: The model file to write. If None, nothing is written.
        base: A model to fine-tune: an analyzer, the name of a bundled model, or a path.
        layers: The components to train. By default, all that the corpora annotate.
        lexicons: Word lists that provide features, lemmas and readings. Each is a file, or words or entries.
        clusters: The cluster name of each word, as a feature of the components above the segmenter.
        tag_templates: The number of the tagger's feature templates: 16, 24 or 38. Fewer are faster.
        dev: The corpora for the segmenter's early stopping. By default, the last tenth of the first corpus.
            With `encoder`, they also select its best epoch.
        language: A language code such as "zh", "ja" or "en". By default, that of `base`.
        input_format: The format of the corpus files. By default it is detected.
        encoding: The encoding of the input files. By default it is detected.
        progress: Called with each progress message.
        tags: The segmenter's tagging scheme: 2, 3, 4 or 6. The default is 6, or 2 for the pointwise templates.
        templates: The segmenter's feature templates: "five", "six" (the default), "ten" or "pointwise".
        patterns: Whether the model keeps numbers, URLs and e-mail addresses whole. The default is False.
        variants: Maps characters to the characters that features treat them as.
        corpus_words: Whether the words of the corpora are added to the segmenter's lexicon.
        all_standards: Whether the model keeps the other segmentation standards too, and not only the first.
        epochs: The maximum number of epochs of each component. By default 30, and for an encoder 5, or more on a
            small corpus.
        stop_early: Whether training of the segmenter or the encoder stops when the score on `dev` stops improving.
        rate: The segmenter's learning rate.
        margin: The margin added to the scores of incorrect tags while the segmenter trains.
        prune: The magnitude below which the segmenter's weights are dropped.
        seed: The random seed. The same inputs and seed give the same model.
        encoder: The name or the directory of a Hugging Face encoder to fine-tune for words, tags, entities and trees.
            It needs the `neural` extra.
        encoder_layers: The number of the encoder's lowest layers that the model keeps. By default, all.
        frozen_layers: The number of the encoder's lowest layers that are not trained.
        encoder_rate: The encoder's peak learning rate.
        checkpoint: The file in which the encoder's training saves its state, and from which the same call resumes.
            By default, `output` with the suffix ".checkpoint" added. It is deleted when training has succeeded.

    Returns:
        The trained model.

    Raises:
        KugiriError: A parameter is out of range, an input cannot be read, the corpora do not annotate a requested
            component, or `output` cannot be written.
    """
    encoder_config = None
    if encoder is not None:
        require_extra("neural", "training an encoder", "torch", "transformers")
        checkpoint_path = resolve_checkpoint(checkpoint, output)
        encoder_config = EncoderConfig(
            os.fspath(encoder), encoder_layers, frozen_layers, encoder_rate, epochs, stop_early, seed, checkpoint_path
        )
    elif (encoder_layers, frozen_layers, encoder_rate, checkpoint) != (None, 0, DEFAULT_ENCODER_RATE, None):
        raise KugiriError("encoder_layers, frozen_layers, encoder_rate and checkpoint apply only with an encoder")
    epochs = SegmenterConfig.epochs if epochs is None else epochs
    segmenter_config = SegmenterConfig(
        tags=tags,
        templates=templates,
        patterns=patterns,
        variants=variants,
        corpus_words=corpus_words,
        all_standards=all_standards,
        epochs=epochs,
        stop_early=stop_early,
        rate=rate,
        margin=margin,
        prune=prune,
        seed=seed,
    )
    if tag_templates not in THRESHOLDS_BY_TEMPLATE_COUNT:
        choices = ", ".join(map(str, THRESHOLDS_BY_TEMPLATE_COUNT))
        raise KugiriError(f"tag_templates must be one of {choices}, not {tag_templates!r}")
    if language is not None and (not re.fullmatch("[a-z]{2,3}", language) or language in COUNTRY_CODES):
        raise KugiriError(f"the language is a code such as zh, ja or en, not {language!r}")
    corpora = normalize_corpora(corpora)
    dev = normalize_corpora(dev)
    is_one_word_list = isinstance(lexicons, str | os.PathLike | Mapping)
    word_lists = list(cast(Iterable[WordList], [lexicons] if is_one_word_list else lexicons))
    if base is not None:
        base = (base if isinstance(base, Analyzer) else load(base)).derive_base(patterns)
        language = language or base.language
    # `base` is not among the inputs, since the new model may replace its file.
    sources = [*(corpus.source for corpus in (*corpora, *dev)), *word_lists]
    input_paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    check_model_output(output, get_model_kind(base.file.keys if base else ()), input_paths)

    progress = progress or ignore_progress
    reader = CorpusReader(input_format, encoding, language)
    default_standard = base.segmenter_model.standard if base else DEFAULT_STANDARD
    training_corpora = read_training_corpora(reader, corpora, default_standard)
    loaded_lexicons = [reader.read_lexicon(words) for words in word_lists]
    segmented_corpora = [corpus for corpus in training_corpora if not is_character_level(corpus.docs)]
    docs, weights = collect_primary_docs(training_corpora)
    trainable_names = find_trainable_components(docs, loaded_lexicons)
    if segmented_corpora:
        trainable_names.add("words")
    elif not base:
        raise KugiriError("the corpus has a row for each character, and no words; continue from a model with --from")
    names = select_components(layers, trainable_names, base.layers if base else ())
    encoder_training = None
    if encoder_config:
        from kugiri.training.encoder_training import EncoderTraining

        encoder_training = EncoderTraining(encoder_config, names)
    dev_docs = list(reader.read_corpora(dev)) if "words" in names or encoder_training else []

    arrays: dict[str, object] = dict(base.file.get_arrays()) if base else {}
    if "words" in names:
        initial_model = TrainableSegmenterModel.from_model(base.segmenter_model) if base else None
        model = train_segmenter(segmented_corpora, dev_docs, loaded_lexicons, initial_model, segmenter_config, progress)
        arrays = {key: value for key, value in arrays.items() if not key.startswith("words.")}
        arrays.update(model.to_arrays())
    arrays["about"] = {"language": language}
    file = ModelFile.build(arrays, base.file.format_version) if base else ModelFile.build(arrays)
    options = TrainingOptions(epochs, seed, progress)
    config = TrainingConfig(docs, weights, options, language, loaded_lexicons, clusters or {}, tag_templates)
    if encoder_training:
        nlp = Analyzer(encoder_training.train_components(file, training_corpora, dev_docs, config))
    else:
        nlp = Analyzer(train_components(file, [name for name in names if name != "words"], config))
    if output is not None:
        nlp.save(output)
    if encoder_config and encoder_config.checkpoint:
        encoder_config.checkpoint.unlink(missing_ok=True)
    return nlp


def score(
    model: Analyzer | FilePath,
    gold: Corpora,
    *,
    vocabulary: WordList | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
) -> Scores:
    """Analyze the raw text of a gold corpus, and score the result against its annotation.

    Args:
        model: An analyzer, the name of a bundled model, or a path.
        gold: Corpus files, `Corpus` objects or documents.
        vocabulary: The words that are not out of vocabulary. By default, the model's training words.
        input_format: The format of the corpus files. By default it is detected.
        encoding: The encoding of the input files. By default it is detected.

    Returns:
        The scores of the segmentation, and of each other component that `gold` annotates.

    Raises:
        KugiriError: An input cannot be read, or `gold` contains no fully annotated word.
    """
    nlp = model if isinstance(model, Analyzer) else load(model)
    reader = CorpusReader(input_format, encoding, nlp.language)
    known_words = nlp.vocabulary if vocabulary is None else frozenset(reader.read_lexicon(vocabulary))
    gold_docs, inputs = tee(reader.read_corpora(gold))
    predicted_docs = nlp.analyze_many((doc.text for doc in inputs), columns=())
    scores = score_docs(zip(gold_docs, predicted_docs, strict=True), known_words)
    if not scores.words.gold_words:
        raise KugiriError("the gold corpus annotates no whole word")
    return scores


def read_training_corpora(
    reader: CorpusReader, corpora: Sequence[Corpus], default_standard: str
) -> list[TrainingCorpus]:
    if not corpora:
        raise KugiriError("training needs a corpus")
    training_corpora = []
    for corpus in corpora:
        if not 0 < corpus.weight <= MAX_CORPUS_WEIGHT:
            raise KugiriError(f"a corpus's weight must be above 0 and at most {MAX_CORPUS_WEIGHT}, not {corpus.weight}")
        docs = list(reader.read_docs(corpus))
        training_corpora.append(TrainingCorpus(docs, corpus.standard or default_standard, corpus.weight, corpus.gold))
    return training_corpora


def collect_primary_docs(corpora: Sequence[TrainingCorpus]) -> tuple[list[Doc], list[float]]:
    """Return the documents in the first corpus's standard, on which the other components train, and their weights."""
    docs: list[Doc] = []
    weights: list[float] = []
    for corpus in corpora:
        if corpus.standard == corpora[0].standard:
            docs.extend(corpus.docs)
            weights.extend([corpus.weight] * len(corpus.docs))
    return docs, weights


def find_trainable_components(docs: Iterable[Doc], lexicons: Sequence[Lexicon]) -> set[str]:
    """Return the components above the segmenter for which there is training data."""
    names: set[str] = set()
    for doc in docs:
        names |= get_annotated_components(doc)
    for lexicon in lexicons:
        if any(entry.lemma for entry in lexicon.get_entries()):
            names.add("lemmas")
        if any(entry.reading for entry in lexicon.get_entries()):
            names.add("readings")
    return names


def select_components(requested: Iterable[str] | None, trainable: set[str], base_names: Iterable[str]) -> list[str]:
    """Return the components to train, in running order: those `requested`, or by default all that are `trainable`."""
    if isinstance(requested, str):
        requested = [requested]
    selected = trainable if requested is None else set(requested)
    if selected - trainable:
        name = min(selected - trainable)
        if name not in COMPONENT_NAMES:
            raise KugiriError(f"there is no layer called {name!r}; {describe_component_choices(name, COMPONENT_NAMES)}")
        raise KugiriError(f"the corpus annotates no {name}")
    available = selected.union(base_names)
    if not selected or "words" not in available:
        raise KugiriError("the layers must include words, unless the base model has them")
    if "predicates" in selected and "trees" not in available:
        raise KugiriError("predicates require trees: train trees too, or continue from a model that has them")
    return [name for name in COMPONENT_NAMES if name in selected]
