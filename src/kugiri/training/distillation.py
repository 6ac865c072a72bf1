"""The public `distill` function."""

import math
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path

from kugiri.analyzer import Analyzer, load
from kugiri.errors import KugiriError
from kugiri.formats.raw_text import read_raw_lines
from kugiri.pipeline.dataset import TrainingOptions, ignore_progress
from kugiri.pipeline.segmenter.training.trainer import TrainingCorpus
from kugiri.pipeline.tagger.model import Tagger
from kugiri.serialization.model_file import InMemoryModelFile, ModelFile, check_model_output
from kugiri.text.doc import Doc
from kugiri.training.api import MAX_CORPUS_WEIGHT, collect_primary_docs, read_training_corpora, train
from kugiri.training.component_training import (
    TrainingConfig,
    complete_segmentation,
    create_pipeline,
    get_annotated_components,
    train_components,
)
from kugiri.training.corpus_reader import Corpora, Corpus, CorpusReader, normalize_corpora
from kugiri.training.distillation_labels import find_grammar, label_texts
from kugiri.util import files
from kugiri.util.files import STANDARD_STREAM, FilePath
from kugiri.util.optional_imports import require_extra
from kugiri.util.outputs import FileKind

# The arrays of the base model that the student starts from, besides its linear tagger.
KEPT_PREFIXES = ("about", "words.", "traits.", "lemmas.", "readings.", "predicates.")
NEURAL_COMPONENTS = frozenset({"entities", "trees"})
# By default, the network trains for enough epochs to process this many tokens, within the two limits.
DEFAULT_TOKEN_BUDGET = 10_000_000
MIN_DEFAULT_EPOCHS = 4
MAX_DEFAULT_EPOCHS = 20
# The linear components are fine-tuned, so they need few epochs.
LINEAR_EPOCHS = 5
# Gold corpora are repeated until they have this many tokens for each model-labelled one, up to MAX_GOLD_FACTOR times.
GOLD_RATIO = 0.25
MAX_GOLD_FACTOR = 5
# One document in HOLD_OUT_INTERVAL is held out for calibration, up to MAX_HELD_OUT_COUNT.
HOLD_OUT_INTERVAL = 20
MAX_HELD_OUT_COUNT = 1000


def distill(
    teacher: Analyzer | FilePath,
    raw: FilePath | Iterable[FilePath],
    output: FilePath | None = None,
    *,
    gold: Corpora = (),
    base: Analyzer | FilePath | None = None,
    work_directory: FilePath | None = None,
    epochs: int | None = None,
    seed: int = 0,
    input_format: str | None = None,
    encoding: str | None = None,
    progress: Callable[[str], None] | None = None,
) -> Analyzer:
    """Label raw text with a teacher, and train a small neural model on it and on gold corpora.

    It needs the `neural` extra, but the result does not. Calling it again with the same arguments resumes it.

    Args:
        teacher: Any model: an analyzer, the name of a bundled model, or a path.
        raw: Text files or directories of them, with a sentence or a paragraph on each line.
        output: The model file to write. If None, nothing is written.
        gold: Fully or partially annotated corpora in the teacher's conventions: files, `Corpus` objects or documents.
        base: The model whose segmenter and tagger are fine-tuned, and whose word lists, lemmas, readings and
            predicates are kept. By default, the teacher.
        work_directory: The directory of the label cache and the checkpoints. By default it is `output` with ".work"
            appended, or a temporary one without `output`.
        epochs: The network's number of epochs. By default it is from 4 to 20, with fewer for more text.
        seed: The random seed, from 0 to 2 ** 32 - 1.
        input_format: The format of the gold files. By default it is detected.
        encoding: The encoding of the input files. By default it is detected.
        progress: Called with each progress message.

    Returns:
        The distilled model.

    Raises:
        KugiriError: PyTorch is missing, a parameter is out of range, an input cannot be read or is empty, nothing
            provides entities or trees, or `output` or `work_directory` cannot be written.
    """
    require_extra("neural", "distillation", "torch")
    if epochs is not None and epochs < 1:
        raise KugiriError(f"epochs must be at least 1, not {epochs}")
    if not 0 <= seed < 2**32:
        raise KugiriError(f"seed must be from 0 to {2**32 - 1}, not {seed}")
    progress = progress or ignore_progress
    raw_paths = [path for path, _ in files.expand_directories([raw] if isinstance(raw, str | os.PathLike) else raw)]
    corpora = normalize_corpora(gold)
    teacher = teacher if isinstance(teacher, Analyzer) else load(teacher)
    base = teacher if base is None else base if isinstance(base, Analyzer) else load(base)
    # The teacher is an input: it took hours to train, and the student cannot replace it.
    inputs = [teacher.file.name, *teacher.word_lists, *raw_paths, *(corpus.source for corpus in corpora)]
    check_model_output(output, FileKind.ANALYZER, inputs)
    for path in raw_paths:
        if path != STANDARD_STREAM and (not Path(path).exists() or Path(path).is_file()):
            next(read_raw_lines(path, encoding, base.language), None)  # fails now, and not after hours of labelling
    file = extract_base(base)
    reader = CorpusReader(input_format, encoding, base.language)
    standard = base.segmenter_model.standard
    gold_corpora = read_training_corpora(reader, corpora, standard) if corpora else []
    gold_docs, gold_weights = collect_primary_docs([TrainingCorpus([], standard, 1.0, True), *gold_corpora])
    if NEURAL_COMPONENTS.isdisjoint(set(teacher.layers).union(*map(get_annotated_components, gold_docs))):
        raise KugiriError("the teacher predicts neither entities nor trees, and no gold corpus annotates them")

    if work_directory is None and output not in (None, STANDARD_STREAM):
        work_directory = f"{output}.work"
    with tempfile.TemporaryDirectory() if work_directory is None else nullcontext(work_directory) as directory_name:
        directory = create_work_directory(directory_name)
        sources = (read_raw_lines(path, encoding, base.language) for path in raw_paths)
        labelled_docs = label_texts(teacher, sources, directory, progress)
        if not labelled_docs:
            raise KugiriError("distillation needs a file of raw text")
        gold_factor = compute_gold_factor(gold_docs, labelled_docs)
        weights = [weight * gold_factor for weight in gold_weights]
        options = TrainingOptions(LINEAR_EPOCHS, seed, progress)
        config = TrainingConfig(gold_docs, weights, options, base.language)
        file = train_neural_components(file, config, labelled_docs, epochs, directory)

    grammar = find_grammar(teacher) or find_grammar(base)
    if grammar and "entities.config" in file.keys:
        file = file.with_arrays({"entities.config": {**file.get_json("entities.config"), "grammar": grammar.language}})
    corpora = [Corpus(labelled_docs, gold=False)]
    for corpus in gold_corpora:
        weight = min(corpus.weight * gold_factor, MAX_CORPUS_WEIGHT)
        corpora.append(Corpus(corpus.docs, corpus.standard, weight, gold=corpus.gold))
    nlp = train(corpora, base=Analyzer(file), layers=["words"], epochs=LINEAR_EPOCHS, seed=seed, progress=progress)
    if output is not None:
        nlp.save(output)
    return nlp


def extract_base(base: Analyzer) -> ModelFile:
    """Return the linear components of `base` that the student keeps or fine-tunes."""
    source = base.segmenter_model.to_file_with_defaults(base.built_in_patterns)
    arrays = {key: source.get_ndarray(key) for key in source.keys if key.startswith(KEPT_PREFIXES)}
    # A transformer model holds a linear tagger too.
    tagger_arrays = base.components.deserialize("tags", Tagger.from_arrays).to_arrays() if "tags" in base.layers else {}
    return InMemoryModelFile(arrays).with_arrays(tagger_arrays)


def create_work_directory(path: FilePath) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise KugiriError(f"cannot create the work directory {os.fspath(path)}: {error.strerror}") from None
    return Path(path)


def compute_gold_factor(gold_docs: Sequence[Doc], labelled_docs: Sequence[Doc]) -> int:
    """Return the factor on the weight of each gold corpus."""
    factor = GOLD_RATIO * sum(map(len, labelled_docs)) / max(sum(map(len, gold_docs)), 1)
    return min(math.ceil(factor), MAX_GOLD_FACTOR)


def select_held_out(doc_count: int) -> range:
    """Return the evenly spaced indices of the documents that are held out."""
    interval = max(HOLD_OUT_INTERVAL, math.ceil(doc_count / MAX_HELD_OUT_COUNT))
    return range(interval - 1, doc_count, interval)


def train_neural_components(
    file: ModelFile, gold: TrainingConfig, labelled_docs: Sequence[Doc], epochs: int | None, work_directory: Path
) -> ModelFile:
    """Return `file` with every component above the segmenter, trained on `gold.docs` and `labelled_docs`."""
    from kugiri.training.distillation_student import train_student

    pipeline = create_pipeline(file)
    gold_docs = [complete_segmentation(doc, pipeline) for doc in gold.docs]
    docs: list[Doc] = []
    weights: list[float] = []
    held_out = []
    for source_docs, source_weights in ((gold_docs, gold.weights), (labelled_docs, [1.0] * len(labelled_docs))):
        indices = select_held_out(len(source_docs))
        held_out.append([source_docs[index] for index in indices])
        docs += [doc for index, doc in enumerate(source_docs) if index not in indices]
        weights += [weight for index, weight in enumerate(source_weights) if index not in indices]
    if epochs is None:
        token_count = sum(len(doc) * weight for doc, weight in zip(docs, weights, strict=True))
        epochs = min(max(round(DEFAULT_TOKEN_BUDGET / token_count), MIN_DEFAULT_EPOCHS), MAX_DEFAULT_EPOCHS)
    config = TrainingConfig(docs, weights, gold.options, gold.language)
    file = train_student(file, config, held_out, epochs, work_directory)
    # With no names, this only gives a parser its `predicates` component.
    return train_components(file, [], config) if "trees.config" in file.keys else file.with_arrays({}, "predicates.")
