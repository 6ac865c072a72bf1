"""Learning curves: accuracy against annotation time, and the expected gain from more annotation."""

import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from kugiri.analyzer import Analyzer
from kugiri.annotation.incremental_trainer import BaseModel, IncrementalPipelineTrainer
from kugiri.annotation.records import COMPONENT_BY_MARK_COLUMN, Answer, Question
from kugiri.annotation.sentence_annotation import SentenceAnnotation
from kugiri.annotation.snapshot import ProjectSnapshot
from kugiri.evaluation.components import score_docs
from kugiri.text.doc import Doc
from kugiri.util.concurrency import ForkSafeLock

# A component is scored by the first of its metrics that the test data supports.
METRICS_BY_COMPONENT = {"tags": ("upos", "xpos"), "entities": ("entities",), "trees": ("uas",)}
# With fewer answers, none is held out and the curve is not extrapolated.
MIN_ANSWERS_FOR_ESTIMATE = 20
# Without gold text, one answer in this many is held out as test data.
HOLDOUT_INTERVAL_ANSWERS = 5
MAX_TEST_SENTENCES = 1000
# The curve has a point at this many answers and at each doubling, up to a fraction of all answers.
FIRST_POINT_ANSWERS = 5
MAX_INNER_POINT_FRACTION = 0.8
# The additional annotation time whose gain is estimated.
FORECAST_SECONDS = 600
# The annotator's speed is the mean of their recent answers, smoothed with a prior.
PRIOR_SECONDS_PER_ANSWER = {"words": 4.0, "tags": 6.0, "entities": 7.0, "trees": 12.0}
PRIOR_WEIGHT_ANSWERS = 5
SPEED_WINDOW_ANSWERS = 50

TestSource = Literal["gold", "answers"]
GainSource = Literal["curve", "doubts"]


class CurvePoint(NamedTuple):
    """One point of a learning curve.

    Attributes:
        answers: The number of answers so far, excluding skips.
        minutes: The annotation time so far.
        accuracy: The F1 of a model that is trained on those answers, from 0 to 1.
    """

    answers: int
    minutes: float
    accuracy: float


class Progress(NamedTuple):
    """The learning curve of one component.

    Attributes:
        layer: The component.
        answers: The number of answers, excluding skips and imports.
        minutes: The annotation time.
        tested_on: `gold` for held-out sentences, `answers` for held-out answers, or None if there is no test data.
        tested: The number of test sentences.
        points: The curve. It is empty without test data.
        gain: The expected F1 gain from ten more minutes, in percentage points.
        gain_from: `curve` if `gain` is extrapolated, or `doubts` if it is estimated from the model's uncertainty.
    """

    layer: str
    answers: int
    minutes: float
    tested_on: TestSource | None
    tested: int
    points: list[CurvePoint]
    gain: float
    gain_from: GainSource


class EvaluationSet(NamedTuple):
    source: TestSource | None
    sentences: list[SentenceAnnotation]
    withheld_answer_numbers: set[int]


def compute_f1(analyzer: Analyzer, gold_docs: Iterable[Doc], component: str) -> float:
    """Return the F1 of `component` on raw text. Anything that `gold_docs` leave unannotated is ignored."""
    pipeline = analyzer.get_pipeline()
    scores = score_docs((doc, Doc(doc.text, one_sentence=True, predictor=pipeline)) for doc in gold_docs)
    if component == "words":
        return scores.words.f1
    for metric in METRICS_BY_COMPONENT[component]:
        if metric in scores.layers:
            return scores.layers[metric].f1
    return 0.0


def _extrapolate_gain(points: Sequence[CurvePoint]) -> float:
    """Extrapolate the second half of the curve linearly in log time, up to half of the remaining error."""
    middle = points[(len(points) - 1) // 2]
    last = points[-1]
    log_time_span = math.log((1 + last.minutes) / (1 + middle.minutes))
    slope = (last.accuracy - middle.accuracy) / log_time_span if log_time_span > 0 else 0
    gain = max(slope, 0) * math.log(1 + FORECAST_SECONDS / 60 / (1 + last.minutes))
    return 100 * min(gain, (1 - last.accuracy) / 2)


def _estimate_gain_from_queries(
    component: str, answers: Iterable[Answer], pending_queries: Sequence[Question]
) -> float:
    """Return the expected errors per 100 words that the queries of the next `FORECAST_SECONDS` cover."""
    durations = [answer.seconds for answer in answers if answer.question and answer.seconds][-SPEED_WINDOW_ANSWERS:]
    total_seconds = sum(durations) + PRIOR_WEIGHT_ANSWERS * PRIOR_SECONDS_PER_ANSWER[component]
    seconds_per_answer = total_seconds / (len(durations) + PRIOR_WEIGHT_ANSWERS)
    query_count = int(FORECAST_SECONDS / seconds_per_answer)
    errors_per_1000_words = sum(query.gain for query in pending_queries[:query_count])
    return errors_per_1000_words / 10


def _is_training_answer(answer: Answer, component: str, snapshot: ProjectSnapshot) -> bool:
    if answer.marks and all(mark.sentence in snapshot.held_out for mark in answer.marks):
        return False
    return answer.layer == component or any(COMPONENT_BY_MARK_COLUMN[mark.column] == component for mark in answer.marks)


def _count_non_skips(answers: Iterable[Answer]) -> int:
    return sum(1 for answer in answers if answer.marks)


def _sum_minutes(answers: Iterable[Answer]) -> float:
    return sum(answer.seconds for answer in answers) / 60


def _select_evaluation_set(component: str, snapshot: ProjectSnapshot, answers: Mapping[int, Answer]) -> EvaluationSet:
    """Use the held-out sentences if any annotates `component`, and otherwise a deterministic sample of `answers`."""
    source: TestSource = "gold"
    withheld_numbers: set[int] = set()
    sentences = [snapshot.get_annotation(index) for index in sorted(snapshot.held_out)]
    sentences = [sentence for sentence in sentences if sentence.has_annotations(component)]
    if not sentences and _count_non_skips(answers.values()) >= MIN_ANSWERS_FOR_ESTIMATE:
        source = "answers"
        for number, answer in answers.items():
            if zlib.crc32(answer.id.encode()) % HOLDOUT_INTERVAL_ANSWERS == 0:
                withheld_numbers.add(number)
        examples = snapshot.select_answers(withheld_numbers).training_examples
        sentences = [sentence for sentence in examples if sentence.has_annotations(component)]
    stride = len(sentences) // MAX_TEST_SENTENCES + 1
    return EvaluationSet(source if sentences else None, sentences[::stride], withheld_numbers)


def _select_point_sizes(answer_count: int) -> list[int]:
    """Return the number of answers at each point of the curve."""
    sizes = [0]
    size = FIRST_POINT_ANSWERS
    while size < MAX_INNER_POINT_FRACTION * answer_count:
        sizes.append(size)
        size *= 2
    if answer_count:
        sizes.append(answer_count)
    return sizes


class LearningCurveEstimator:
    """Trains a separate model for each point, so undoing an answer also corrects the earlier points."""

    def __init__(self, base: BaseModel) -> None:
        self._base = base
        # For each component, the F1 of the latest curve's points, by test set hash and training answer numbers.
        self._f1_cache: dict[str, dict[tuple[int, tuple[int, ...]], float]] = {}
        self._lock = ForkSafeLock()

    def compute_progress(
        self, component: str, snapshot: ProjectSnapshot, pending_queries: Sequence[Question]
    ) -> Progress:
        imported_numbers = []
        timed_answers = {}
        for number, answer in snapshot.answers.items():
            if not _is_training_answer(answer, component, snapshot):
                continue
            if answer.source == "imported":
                imported_numbers.append(number)
            else:
                timed_answers[number] = answer

        evaluation_set = _select_evaluation_set(component, snapshot, timed_answers)
        points = self._compute_points(component, snapshot, evaluation_set, imported_numbers, timed_answers)
        answer_count = _count_non_skips(timed_answers.values())
        minutes = _sum_minutes(timed_answers.values())
        gain_source: GainSource
        if evaluation_set.source == "gold" and answer_count >= MIN_ANSWERS_FOR_ESTIMATE and minutes > 0:
            gain_source = "curve"
            gain = _extrapolate_gain(points)
        else:
            gain_source = "doubts"
            gain = _estimate_gain_from_queries(component, timed_answers.values(), pending_queries)
        test_count = len(evaluation_set.sentences)
        return Progress(component, answer_count, minutes, evaluation_set.source, test_count, points, gain, gain_source)

    def _compute_points(
        self,
        component: str,
        snapshot: ProjectSnapshot,
        evaluation_set: EvaluationSet,
        imported_numbers: Sequence[int],
        timed_answers: Mapping[int, Answer],
    ) -> list[CurvePoint]:
        if not evaluation_set.sentences:
            return []
        test_annotations = [
            (sentence.text, repr(sentence.get_component_annotations(component)))
            for sentence in evaluation_set.sentences
        ]
        test_hash = hash((snapshot.held_out, *test_annotations))
        points = []
        with self._lock:
            gold_docs = [self._build_gold_doc(sentence, component) for sentence in evaluation_set.sentences]
            f1_by_key = dict(self._f1_cache.get(component, {}))
            used_keys = []
            for size in _select_point_sizes(len(timed_answers)):
                numbers = list(timed_answers)[:size]
                training_numbers = [
                    number for number in numbers if number not in evaluation_set.withheld_answer_numbers
                ]
                key = (test_hash, (*imported_numbers, *training_numbers))
                if key not in f1_by_key:
                    examples = snapshot.select_answers([*imported_numbers, *training_numbers]).training_examples
                    analyzer = IncrementalPipelineTrainer(self._base).train(examples, {"words", component})
                    f1_by_key[key] = compute_f1(analyzer, gold_docs, component)
                used_keys.append(key)
                answers = [timed_answers[number] for number in numbers]
                points.append(CurvePoint(_count_non_skips(answers), _sum_minutes(answers), f1_by_key[key]))
            self._f1_cache[component] = {key: f1_by_key[key] for key in used_keys}
        return points

    def _build_gold_doc(self, sentence: SentenceAnnotation, component: str) -> Doc:
        if component == "words":
            return Doc(sentence.text, sentence.boundary_labels)
        return sentence.to_doc(self._base.analyzer.get_pipeline(), [component])
