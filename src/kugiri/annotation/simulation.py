"""Simulated annotation: a gold corpus answers the queries of a project."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kugiri.analyzer import Analyzer, load
from kugiri.annotation.active_learning.token_queries import get_query_column
from kugiri.annotation.learning_curve import compute_f1
from kugiri.annotation.project import Project
from kugiri.annotation.records import (
    COMPONENT_BY_MARK_COLUMN,
    OUTSIDE_LABEL,
    Mark,
    Question,
    Spot,
    extract_marks,
    format_boundary_labels,
)
from kugiri.annotation.retraining_config import (
    SIMULATION_RETRAIN_INTERVAL_ANSWERS,
    SIMULATION_RETRAIN_INTERVAL_FRACTION,
)
from kugiri.annotation.sentence_annotation import SentenceAnnotation
from kugiri.annotation.validation import validate_query_component
from kugiri.errors import KugiriError
from kugiri.text.constants import OPEN
from kugiri.text.doc import Doc
from kugiri.training.component_training import get_annotated_components
from kugiri.training.corpus_reader import Corpora, CorpusReader
from kugiri.util.files import FilePath

# The unit of annotation cost for each component. These are also keys in the output of `kugiri simulate --json`.
BUDGET_UNITS = {"words": "gaps", "tags": "words", "entities": "characters", "trees": "words"}
MAX_CONSECUTIVE_SKIPS = 200


class SimulationStep(NamedTuple):
    """The state of a simulation at one budget.

    Attributes:
        answers: The number of simulated answers so far, including skips.
        marked: The annotation cost so far: gaps for `words`, characters for `entities`, and otherwise words.
        accuracy: The model's F1 on the test corpus, from 0 to 1.
        model: The fine-tuned model.
    """

    answers: int
    marked: int
    accuracy: float
    model: Analyzer


class Oracle:
    """Answers queries from gold documents. `docs[i]` must be sentence `i` of the project."""

    def __init__(self, docs: Sequence[Doc], component: str, analyzer: Analyzer) -> None:
        self._docs = docs
        self._component = component
        self._column = get_query_column(analyzer, component)
        if component == "tags" and not any(self._column in doc.annotations for doc in docs):
            self._column = "tag"

    def annotate_sentence(self, sentence_index: int) -> list[Mark]:
        return [
            mark for mark in extract_marks(self._docs[sentence_index], sentence_index) if mark.column == self._column
        ]

    def answer_query(self, query: Question) -> list[Mark]:
        return [mark for spot in query.spots for mark in self._annotate_spot(spot)]

    def _annotate_spot(self, spot: Spot) -> Iterator[Mark]:
        """Yield what an annotator would mark. A token that the gold data segments differently gets no mark."""
        if self._component == "words":
            labels = format_boundary_labels(self._docs[spot.sentence].gaps[spot.first : spot.last + 1])
            yield Mark(spot.sentence, "gaps", spot.first, spot.last, labels)
            return
        for mark in self.annotate_sentence(spot.sentence):
            if self._component != "entities":
                if (mark.start, mark.end) == (spot.start, spot.end):
                    yield mark
            elif mark.start < spot.last and spot.first < mark.end:
                if mark.value == OUTSIDE_LABEL:
                    yield mark._replace(start=max(mark.start, spot.first), end=min(mark.end, spot.last))
                else:
                    yield mark

    def compute_cost(self, marks: Sequence[Mark]) -> int:
        """Return the `BUDGET_UNITS` that `marks` annotate, even if repeatedly. The ends of a sentence cost nothing."""
        if self._component == "entities":
            return sum(mark.end - mark.start for mark in marks)
        if self._component != "words":
            return len(marks)
        cost = 0
        for mark in marks:
            inner_labels = SentenceAnnotation(self._docs[mark.sentence].text, [mark]).boundary_labels[1:-1]
            cost += len(inner_labels) - inner_labels.count(OPEN)
        return cost


class SimulatedAnnotator:
    """Submits the answers of an oracle to a project, and counts them and their cost."""

    def __init__(self, project: Project, oracle: Oracle, component: str, count_answers: bool, seed: int) -> None:
        self.answer_count = 0
        self.total_cost = 0
        self._project = project
        self._oracle = oracle
        self._component = component
        self._count_answers = count_answers
        self._consecutive_skips = 0
        self._answer_count_at_retraining = 0
        sentence_count = len(project.sentences)
        self._shuffled_indices = random.Random(seed).sample(range(sentence_count), sentence_count)

    def answer_queries(self, budget: int) -> None:
        """Answer active learning queries, without exceeding `budget`."""
        while self._can_continue(budget):
            self._retrain_if_due()
            query = self._project.question(self._component)
            if query is None:
                return
            marks = self._oracle.answer_query(query)
            if not self._count_answers and self.total_cost + self._oracle.compute_cost(marks) > budget:
                return
            self._submit_answer(marks, query)

    def annotate_random_sentences(self, budget: int) -> None:
        """Annotate whole sentences in random order, until `budget` is reached."""
        while self._can_continue(budget) and self._shuffled_indices:
            self._submit_answer(self._oracle.annotate_sentence(self._shuffled_indices.pop()), None)

    def _can_continue(self, budget: int) -> bool:
        spent = self.answer_count if self._count_answers else self.total_cost
        return spent < budget and self._consecutive_skips < MAX_CONSECUTIVE_SKIPS

    def _retrain_if_due(self) -> None:
        interval = max(SIMULATION_RETRAIN_INTERVAL_ANSWERS, SIMULATION_RETRAIN_INTERVAL_FRACTION * self.answer_count)
        if self.answer_count - self._answer_count_at_retraining >= interval:
            self._project.update(self._component)
            self._answer_count_at_retraining = self.answer_count

    def _submit_answer(self, marks: Sequence[Mark], query: Question | None) -> None:
        if marks or query:
            self._project.answer(marks, query, author="simulation", source="simulated")
        self.answer_count += 1
        self.total_cost += self._oracle.compute_cost(marks)
        self._consecutive_skips = 0 if marks else self._consecutive_skips + 1


def _read_component_docs(reader: CorpusReader, corpora: Corpora, component: str, parameter_name: str) -> list[Doc]:
    """Read `corpora`, and keep only the segmentation and the annotations of `component`."""
    docs = []
    for doc in reader.read_corpora(corpora):
        columns = {
            name: values for name, values in doc.annotations.items() if COMPONENT_BY_MARK_COLUMN.get(name) == component
        }
        docs.append(Doc(doc.text, doc.gaps, columns, one_sentence=True))
    if not any(len(doc) if component == "words" else get_annotated_components(doc) for doc in docs):
        raise KugiriError(f"the {parameter_name} annotates no {component}")
    return docs


def simulate(
    model: Analyzer | FilePath,
    corpus: Corpora,
    test: Corpora,
    budgets: Sequence[int],
    *,
    layer: str = "words",
    chosen: bool = True,
    count_answers: bool = False,
    seed: int = 0,
    input_format: str | None = None,
    encoding: str | None = None,
) -> Iterator[SimulationStep]:
    """Compute a learning curve by fine-tuning a model on answers that are simulated from a gold corpus.

    Args:
        model: The base model: an analyzer, a model file or the name of a bundled model.
        corpus: The gold corpus that supplies the text and the answers. Sentences that are also in `test` are dropped.
        test: The gold corpus to evaluate on.
        budgets: The annotation costs to evaluate at: gaps for `words`, characters for `entities`, and otherwise words.
        layer: The component to annotate: `words`, `tags`, `entities` or `trees`.
        chosen: Whether to answer active learning queries, which never exceed a budget. Otherwise random whole
            sentences are annotated until the budget is reached.
        count_answers: Whether `budgets` count answers, including skips, instead.
        seed: The seed of query selection and of the random order.
        input_format: The format of the corpus files. By default it is detected.
        encoding: The encoding of the corpus files. By default it is detected.

    Yields:
        One step for the base model, and one for each budget in ascending order.

    Raises:
        KugiriError: If an argument is invalid, or a corpus has no annotations for `layer`.
    """
    validate_query_component(layer)
    if seed < 0:
        raise KugiriError(f"seed must not be negative, but is {seed}")
    if any(budget < 1 for budget in budgets):
        raise KugiriError(f"budgets must be above 0, but include {min(budgets)}")
    analyzer = model if isinstance(model, Analyzer) else load(model)
    reader = CorpusReader(input_format, encoding, analyzer.language)
    corpus_docs = _read_component_docs(reader, corpus, layer, "corpus")
    test_docs = _read_component_docs(reader, test, layer, "test")
    test_texts = {doc.text for doc in test_docs}
    pool_docs = list({doc.text: doc for doc in corpus_docs if doc.text not in test_texts}.values())
    if not pool_docs:
        raise KugiriError("every sentence of the corpus is also in the test")

    with Project(None, analyzer, seed=seed) as project:
        project.add_sentences(doc.text for doc in pool_docs)
        project.repository.add_labels(dict.fromkeys(span.label or "" for doc in pool_docs for span in doc.entities))
        annotator = SimulatedAnnotator(project, Oracle(pool_docs, layer, analyzer), layer, count_answers, seed)
        yield SimulationStep(0, 0, compute_f1(project.base_model, test_docs, layer), project.base_model)
        for budget in sorted(budgets):
            if chosen:
                annotator.answer_queries(budget)
            else:
                annotator.annotate_random_sentences(budget)
            tuned_model = project.update()
            f1 = compute_f1(tuned_model, test_docs, layer)
            yield SimulationStep(annotator.answer_count, annotator.total_cost, f1, tuned_model)
