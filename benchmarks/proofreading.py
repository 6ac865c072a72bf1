"""The bundled proofreading models on the pages that are held out of them, and their speed."""

import gc
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from common import PROJECT_ROOT, parse_corpora_directory, print_table, read_unseen_sentences

from kugiri.proofread import Checked, Checker
from kugiri.proofread.revisions.labeling import is_prose
from kugiri.proofread.revisions.sentence_matching import find_difference
from kugiri.proofread.text_blocks import Sentence

sys.path.append(str(PROJECT_ROOT / "scripts/build_models"))
import histories


def check_sentences(checker: Checker, sentences: Sequence[Sentence]) -> list[Checked]:
    return checker("\n".join(sentence.text for sentence in sentences), markdown=False).sentences


def evaluate_fix(checker: Checker, fix: histories.Fix) -> tuple[bool, bool]:
    """Whether a finding touches the edit, and whether a finding's suggestion gives the editor's sentence."""
    edit_start, old_text, _ = find_difference(fix.before, fix.after)
    is_caught = is_corrected = False
    for sentence in check_sentences(checker, fix.page_sentences):
        for finding in sentence.findings if sentence.text == fix.before else ():
            start = finding.start - sentence.start
            end = finding.end - sentence.start
            is_caught |= start <= edit_start + len(old_text) and edit_start <= end
            is_corrected |= fix.before[:start] + (finding.suggestion or "") + fix.before[end:] == fix.after
    return is_caught, is_corrected


def score_findings(language: str, pages: list[histories.PageHistory]) -> Iterator[list[object]]:
    checker = Checker(language)
    typo_ids = histories.read_typo_ids()
    for source in dict.fromkeys(page.source for page in pages):
        counts = Counter[str]()
        kinds = Counter[str]()
        for page in (page for page in pages if page.source == source):
            for fix in (fix for fix in page.fixes if fix.id in typo_ids):
                is_caught, is_corrected = evaluate_fix(checker, fix)
                counts.update(typos=1, caught=int(is_caught), corrected=int(is_corrected))
            results = check_sentences(checker, page.final_sentences)
            prose = [sentence for sentence in results if is_prose(Sentence(sentence.text))]
            counts["sentences"] += len(prose)
            kinds.update(finding.kind for sentence in prose for finding in sentence.findings)
        yield [
            source,
            *(counts[name] for name in ("typos", "caught", "corrected", "sentences")),
            kinds.total(),
            dict(kinds),
        ]


def join_prose(sentences: Sequence[Sentence]) -> str:
    """The sentences as a document, with a blank line before each paragraph."""
    prose = filter(is_prose, sentences)
    return "".join(sentence.text if sentence.position else f"\n\n{sentence.text}" for sentence in prose)


def time_checking(language: str, pages: list[histories.PageHistory], news: list[str]) -> Iterator[list[object]]:
    checker = Checker(language)
    final_versions = [join_prose(page.final_sentences) for page in pages]
    news_documents = ["\n\n".join(news[index : index + 100]) for index in range(0, 10_000, 100)]
    for name, documents in (("held-out pages", final_versions), ("other text", news_documents)):
        gc.freeze()  # Garbage collection of the histories is not part of the job.
        start = time.perf_counter()
        reviews = [checker(document) for document in documents]
        check_seconds = time.perf_counter() - start
        count = sum(len(review.sentences) for review in reviews)
        rows = [review.serialize_sentence(sentence) for review in reviews for sentence in review.sentences]
        false_alarm_count, length = sum(len(row["findings"]) for row in rows), sum(len(row["text"]) for row in rows)
        yield [
            language,
            name,
            length / count,
            round(count / check_seconds),
            round(count / (time.perf_counter() - start)),
            100 * false_alarm_count / count,
        ]


def main() -> None:
    corpora_directory = parse_corpora_directory(__doc__)
    pages = {
        language: list(histories.read_histories(corpora_directory / "data", language, held_out=True))
        for language in ("ja", "zh")
    }
    rows = [row for language in pages for row in score_findings(language, pages[language])]
    typos, caught, corrected, sentences, false_alarm_count = (sum(row[index] for row in rows) for index in range(1, 6))
    rows.append(
        [
            "all",
            typos,
            f"{caught / typos:.1%}",
            f"{corrected / typos:.1%}",
            sentences,
            f"{false_alarm_count / sentences:.2%}",
            "",
        ]
    )
    print_table("Findings", ["history", "typos", "caught", "corrected", "final sentences", "alarms", "by kind"], rows)
    header = ["model", "text", "characters a sentence", "sentences a second", "with highlights", "findings in 100"]
    print_table(
        "Speed",
        header,
        (
            row
            for language in pages
            for row in time_checking(language, pages[language], read_unseen_sentences(corpora_directory, language))
        ),
    )


if __name__ == "__main__":
    main()
