"""`Project`: the text of a domain, its annotations, and the model that is fine-tuned on them."""

import getpass
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, TypedDict

from kugiri.analyzer import Analyzer, load
from kugiri.annotation import import_export
from kugiri.annotation.active_learning.token_queries import get_tag_column
from kugiri.annotation.database import ProjectDatabase
from kugiri.annotation.incremental_trainer import BaseModel
from kugiri.annotation.learning_curve import LearningCurveEstimator, Progress
from kugiri.annotation.model_updater import ModelUpdater
from kugiri.annotation.records import OUTSIDE_LABEL, Answer, Mark, Question, infer_component
from kugiri.annotation.repository import AnnotationRepository, get_timestamp
from kugiri.annotation.text_input import Texts, collect_docs, collect_sentences, read_text_lines
from kugiri.annotation.validation import validate_query_component
from kugiri.errors import KugiriError
from kugiri.formats.registry import resolve_writable_format, write_corpus
from kugiri.pipeline.segmenter.training.incremental import compact_trie
from kugiri.serialization.model_file import ModelFile, check_model_output
from kugiri.text.doc import Doc
from kugiri.text.lexicon import UPOS_TAGS
from kugiri.training.corpus_reader import Corpora, CorpusReader
from kugiri.util import outputs
from kugiri.util.files import FilePath


class BaseModelSettings(TypedDict):
    """The rows of the `settings` table that identify the base model.

    `model` is the name of a bundled model, or else the bytes of the model file, so that a project is self-contained.
    """

    model: str | bytes
    standard: str | None
    patterns: bool


def get_default_author() -> str:
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return "anonymous"


def _serialize_base_model(analyzer: Analyzer) -> BaseModelSettings:
    return {
        "model": analyzer.bundled or bytes(analyzer.file.data),
        "standard": analyzer.segmenter_model.standard,
        "patterns": analyzer.built_in_patterns,
    }


def _load_base_model(database: ProjectDatabase, expected_settings: BaseModelSettings | None) -> Analyzer:
    """Load the stored base model, and raise `KugiriError` if it differs from `expected_settings`."""
    model = database.get_setting("model")
    standard = database.get_setting("standard")
    stored_patterns = database.get_setting("patterns")
    patterns = None if stored_patterns is None else bool(stored_patterns)
    if isinstance(model, str):
        analyzer = load(model, patterns=patterns, standard=standard)
    else:
        analyzer = Analyzer(ModelFile(model or b"", f"the model in {database.name}"), patterns, standard)

    settings: BaseModelSettings = {"model": model, "standard": standard, "patterns": analyzer.built_in_patterns}
    if expected_settings is None or expected_settings == settings:
        return analyzer
    if expected_settings["model"] == model:
        description = f"this model with standard={standard!r} and patterns={analyzer.built_in_patterns}"
    else:
        description = model if isinstance(model, str) else "another model"
    raise KugiriError(f"{database.name} is based on {description}; omit the model, or create a new project")


class Project:
    """An annotation project: raw text, answers about it, and a model that is fine-tuned on the answers.

    Any number of threads may share a project, and any number of processes may open its file.

    Args:
        path: The project file, or None for a project in memory.
        model: The base model: an analyzer, a model file or the name of a bundled model. It is required to create a
            project. For an existing one, it must be None or the same model.
        seed: The seed of query selection.

    Raises:
        KugiriError: If `path` is not a project and cannot become one, or its base model is not `model`.
    """

    def __init__(self, path: FilePath | None, model: Analyzer | FilePath | None = None, *, seed: int = 0) -> None:
        settings = None
        if model is not None:
            settings = _serialize_base_model(model if isinstance(model, Analyzer) else load(model))
        self.database = ProjectDatabase(path, settings)
        self.path = None if path is None else Path(path).absolute()
        try:
            self.base_model = _load_base_model(self.database, settings)
            self._base = BaseModel(self.base_model)
        except KugiriError:
            self.close()
            raise
        self.repository = AnnotationRepository(self.database)
        self.updater = ModelUpdater(self.repository, self._base, seed)
        self._curve_estimator = LearningCurveEstimator(self._base)

    def close(self) -> None:
        """Close the project file. Leaving a `with` block does this too."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def name(self) -> str:
        """The name of the project file, without its extension."""
        return "project" if self.path is None else self.path.stem

    @property
    def sentences(self) -> Sequence[str]:
        """The distinct sentences. Marks and spots refer to them by index."""
        return self.repository.get_snapshot().texts

    @property
    def answers(self) -> list[Answer]:
        """The answers that have not been undone, oldest first."""
        return list(self.repository.get_snapshot().answers.values())

    @property
    def labels(self) -> list[str]:
        """The entity labels: those of the base model, followed by those that the project defines."""
        return list(dict.fromkeys([*self._base.entity_labels, *self.repository.get_snapshot().labels]))

    @property
    def tags(self) -> list[str]:
        """The tags that a question offers: UPOS, or the base model's own tags if it has no UPOS."""
        if get_tag_column(self.base_model) == "pos":
            return list(UPOS_TAGS)
        return list(self.base_model.components.get_component("tags").labels["tag"])

    def add_text(self, texts: Texts, *, encoding: str | None = None) -> int:
        """Split raw text into sentences, and add those that are new.

        Args:
            texts: A path, or an iterable of lines and `Path` objects.
            encoding: The encoding of the files. By default it is detected.

        Returns:
            The number of new sentences.

        Raises:
            KugiriError: If a file is unreadable, empty or a table, or the project would exceed its size limit.
        """
        return self.add_sentences(collect_sentences(read_text_lines(texts, encoding, self.base_model.language)))

    def add_sentences(self, sentences: Iterable[str]) -> int:
        """Add text that is already split into sentences.

        Args:
            sentences: The sentences. Duplicates are stored once.

        Returns:
            The number of new sentences.
        """
        previous_count = len(self.sentences)
        return len({index for index in self.repository.add_sentences(sentences) if index >= previous_count})

    def add_corpus(
        self,
        corpora: Corpora,
        *,
        held_out: bool = False,
        author: str | None = None,
        input_format: str | None = None,
        encoding: str | None = None,
    ) -> int:
        """Import fully or partially annotated text, or the export of a project, in one transaction.

        Args:
            corpora: Corpus files or documents.
            held_out: Whether the text is gold data for evaluation, which is never queried or trained on.
            author: The author of the answers. By default it is the login name.
            input_format: The format of the files. By default it is detected.
            encoding: The encoding of the files. By default it is detected.

        Returns:
            The number of new answers.

        Raises:
            KugiriError: If a corpus is invalid, or the project would exceed its size limit.
        """
        docs = collect_docs(CorpusReader(input_format, encoding, self.base_model.language).read_corpora(corpora))
        return import_export.import_docs(self.repository, docs, author or get_default_author(), held_out, self.labels)

    def add_label(self, name: str) -> None:
        """Define an entity label.

        Args:
            name: 1 to 40 characters without white space, other than `O`.

        Raises:
            KugiriError: If `name` is invalid, or the project has too many labels.
        """
        self.repository.add_labels([name])

    def hold_out(self, sentence: int, held: bool = True) -> None:
        """Reserve a sentence for evaluation, so that it is neither queried nor trained on.

        Args:
            sentence: The index of the sentence.
            held: False returns the sentence to the training data.

        Raises:
            KugiriError: If there is no such sentence.
        """
        self.repository.fetch_text(sentence)
        self.repository.set_held_out([sentence], held)

    def question(self, layer: str = "words", *, holder: str = "") -> Question | None:
        """Get the best unanswered question, according to the ranking of the last `update`.

        Args:
            layer: `words`, `tags`, `entities` or `trees`.
            holder: A client id. Concurrent clients receive different questions.

        Returns:
            The question, or None if there is none.

        Raises:
            KugiriError: If `layer` is invalid.
        """
        validate_query_component(layer)
        queue = self.updater.query_queue
        snapshot = self.repository.get_snapshot()
        question = queue.lease_query(layer, snapshot, holder)
        if question is None and not queue.is_up_to_date(layer, self.updater.snapshot.analyzer, snapshot):
            self.update(layer)
            question = queue.lease_query(layer, self.repository.get_snapshot(), holder)
        return question

    def answer(
        self,
        marks: Iterable[Mark],
        question: Question | None = None,
        *,
        author: str | None = None,
        seconds: float = 0,
        id: str | None = None,
        source: str = "person",
    ) -> str:
        """Store an answer. It is on the disk when this method returns.

        Args:
            marks: The annotations. If it is empty, `question` is skipped.
            question: The question that is answered, if any.
            author: The annotator's name. By default it is the login name.
            seconds: The annotation time.
            id: An idempotency key: an answer whose id exists already changes nothing. By default it is random.
            source: `person`, `imported` or `simulated`.

        Returns:
            The id of the answer, for `undo`.

        Raises:
            KugiriError: If a mark does not fit its sentence, or has an undefined label. Nothing is stored then.
        """
        marks = tuple(Mark(*mark) for mark in marks)
        entity_labels = [OUTSIDE_LABEL, *self.labels]
        for mark in marks:
            if mark.column == "entity" and mark.value not in entity_labels:
                raise KugiriError(f"the project has no label {mark.value!r:.50}; define it first")
            if mark.column == "pos" and mark.value not in UPOS_TAGS:
                raise KugiriError(f"pos is one of {', '.join(UPOS_TAGS)}, not {mark.value!r:.50}")
        answer = Answer(
            id=id or uuid.uuid4().hex,
            time=get_timestamp(),
            author=author or get_default_author(),
            source=source,
            seconds=seconds,
            layer=question.layer if question else infer_component(marks),
            question=question,
            marks=marks,
        )
        self.repository.add_answer(answer)
        return answer.id

    def undo(self, id: str) -> Question | None:
        """Undo an answer.

        Args:
            id: The id that `answer` returned.

        Returns:
            The question of the answer, if it had one.

        Raises:
            KugiriError: If there is no such answer.
        """
        return self.repository.undo_answer(id).question

    def undo_import(self) -> int:
        """Undo the answers of the latest import that has not been undone. Its sentences remain.

        Returns:
            The number of answers that were undone.
        """
        with self.database.write_transaction():
            imported_answers = [answer for answer in self.answers if answer.source == "imported"]
            latest_answers = [answer for answer in imported_answers if answer.time == imported_answers[-1].time]
            for answer in latest_answers:
                self.repository.undo_answer(answer.id)
        return len(latest_answers)

    def update(self, *layers: str) -> Analyzer:
        """Retrain the model on all answers.

        Args:
            *layers: The components whose questions are ranked again with the new model.

        Returns:
            The fine-tuned model.
        """
        analyzer = self.updater.retrain()
        for component in layers:
            validate_query_component(component)
            self.updater.rank_queries(component)
        return analyzer

    def analysis(self, sentence: int) -> Doc:
        """Analyze a sentence with the model of the last `update`, with its annotations as constraints.

        Args:
            sentence: The index of the sentence.

        Returns:
            The annotations, and predictions for everything else.
        """
        annotation = self.repository.get_snapshot().get_annotation(sentence)
        return annotation.analyze(self.updater.snapshot.analyzer.get_pipeline())

    def search(self, query: str) -> Iterable[int]:
        """Find the sentences that contain a string.

        Args:
            query: The string.

        Returns:
            The indices of the sentences, in ascending order.
        """
        return self.updater.get_pool(self.repository.get_snapshot()).find_sentences(query)

    def progress(self, layer: str = "words") -> Progress:
        """Compute a learning curve. A model is trained for each new point, which may take seconds.

        Args:
            layer: `words`, `tags`, `entities` or `trees`.

        Returns:
            The curve's `points`, and the expected `gain` from ten more minutes of annotation.
        """
        self.update(layer)
        snapshot = self.repository.get_snapshot()
        pending_queries = self.updater.query_queue.get_pending_queries(layer, snapshot)
        return self._curve_estimator.compute_progress(layer, snapshot, pending_queries)

    def build_model(self) -> Analyzer:
        """Retrain the model on all answers, and compact it for saving.

        Returns:
            The model that `save_model` writes.
        """
        analyzer = self.update()
        if analyzer is self._base.analyzer:
            return Analyzer(analyzer.file)
        return Analyzer(analyzer.file.with_arrays(compact_trie(analyzer.segmenter_model)))

    def export_docs(self, format: str = "jsonl", *, held_out: bool = False) -> list[Doc]:
        """Convert the annotated sentences to documents.

        Args:
            format: `jsonl`, `kytea-partial` or `conllu`. The documents hold what this format can represent.
            held_out: Whether to include only the held-out sentences.

        Returns:
            The documents that `export` writes.
        """
        with suppress(KugiriError):  # Annotations that training rejects can still be exported.
            self.update()
        snapshot = self.repository.get_snapshot()
        return list(import_export.export_docs(snapshot, self.updater.snapshot.analyzer, format, held_out))

    def export(self, path: FilePath, format: str | None = None, *, held_out: bool = False) -> None:
        """Write the annotated sentences as a corpus.

        Args:
            path: The output file.
            format: `jsonl`, `kytea-partial` or `conllu`. By default the extension of `path` decides, or else `jsonl`.
            held_out: Whether to write only the held-out sentences.

        Raises:
            KugiriError: If `format` is invalid, or `path` is a project or a model.
        """
        format_name = resolve_writable_format(path, format, "jsonl")
        outputs.check_output(path, inputs=[self.path])
        write_corpus(self.export_docs(format_name, held_out=held_out), path, format_name)

    def save_model(self, path: FilePath) -> None:
        """Retrain the model on all answers, and write it.

        Args:
            path: The model file.

        Raises:
            KugiriError: If `path` is an existing file of another kind, such as the project itself.
        """
        check_model_output(path, outputs.get_model_kind(self.base_model.file.keys), [self.path])
        self.build_model().save(path)
