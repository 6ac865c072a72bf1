"""How fast the bundled models tag and analyze, beside their peers, and in how much memory."""

import importlib.util
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from common import (
    discard_results,
    format_speedups,
    parse_corpora_directory,
    print_table,
    read_unseen_sentences,
    time_interleaved,
)
from segmentation_speed import ROUND_COUNT, measure_peak_megabytes

import kugiri
from kugiri.util.files import read_lines

TextFunction = Callable[[str], object]
SENTENCE_COUNT = 7000
GINZA_SENTENCE_COUNT = 100
FORMATS = ("conllu", "jsonl", "mecab", "table", "html")
LONG_TEXTS = {"雨が降る。": ("ja", 200_000), "哈": ("zh", 1_000_000), "雨が降り、": ("ja", 200_000)}


def load_tagging_peers(language: str) -> dict[str, TextFunction]:
    """Each peer's fastest way to every word with its part of speech, both read from Python."""
    if language == "zh":
        import rjieba

        return {"rjieba.tag": lambda text: [(word, tag) for word, tag in rjieba.tag(text)]}
    import fugashi
    import sudachipy

    tagger, sudachi = fugashi.Tagger(), sudachipy.Dictionary().create(sudachipy.SplitMode.A, fields={"pos"})
    return {
        "fugashi": lambda text: [(word.surface, word.feature_raw.partition(",")[0]) for word in tagger(text)],
        "SudachiPy": lambda text: [(word.surface(), word.part_of_speech()) for word in sudachi.tokenize(text)],
    }


def time_tagging(texts: dict[str, list[str]]) -> Iterator[list[object]]:
    for language in ("ja", "zh"):
        nlp, sentences = kugiri.load(language), texts[language]
        runs = {"Kugiri": lambda text, nlp=nlp: [(token.text, token.pos) for token in nlp(text)]}
        runs |= load_tagging_peers(language)
        seconds = time_interleaved(
            {name: partial(discard_results, run, sentences) for name, run in runs.items()}, ROUND_COUNT
        )
        kugiri_seconds = seconds.pop("Kugiri")
        million_characters = sum(map(len, sentences)) / 1e6
        speedups = format_speedups(seconds, kugiri_seconds, million_characters)
        yield [language, million_characters / kugiri_seconds, speedups]


def read_all_attributes(language: str, sentences: list[str], is_batched: bool) -> None:
    """Read every attribute, with a new analyzer, so that no cache survives from an earlier round."""
    nlp = kugiri.load(language)
    for doc in nlp.analyze_many(sentences) if is_batched else map(nlp, sentences):
        tokens = [
            (token.text, token.lemma, token.reading, token.pos, token.tag, token.head, token.dep) for token in doc
        ]
        deque((tokens, doc.sentences, doc.entities, doc.predicates), maxlen=0)


def time_full_analysis(texts: dict[str, list[str]]) -> Iterator[list[object]]:
    runs, sizes = {}, {}
    for (language, sentences), is_batched in product(texts.items(), (False, True)):
        name = f"{language}, analyze_many" if is_batched else language
        sample = sentences[:: len(sentences) // SENTENCE_COUNT + 1]
        runs[name], sizes[name] = partial(read_all_attributes, language, sample, is_batched), sum(map(len, sample))
    if importlib.util.find_spec("ja_ginza"):
        import spacy

        ginza, sample = spacy.load("ja_ginza"), texts["ja"][:: len(texts["ja"]) // GINZA_SENTENCE_COUNT]
        runs |= {
            "GiNZA": partial(discard_results, ginza, sample),
            "GiNZA, nlp.pipe": lambda: deque(ginza.pipe(sample), 0),
        }
        sizes |= dict.fromkeys(("GiNZA", "GiNZA, nlp.pipe"), sum(map(len, sample)))
    rates = {name: sizes[name] / seconds for name, seconds in time_interleaved(runs, 3).items()}
    for name, rate in rates.items():
        yield [name, f"{rate:,.0f}", f"{rate / rates['GiNZA']:.0f}x" if "GiNZA" in rates else "it is not installed"]


def time_command_line(texts: dict[str, list[str]]) -> Iterator[list[object]]:
    files = [("ja", "unseen sentences", "\n".join(texts["ja"][::3]), FORMATS)]
    files += [("ja", "one line", "図書館で本を読む", FORMATS[:1])]
    for unit, (language, repeat_count) in LONG_TEXTS.items():
        files += [
            (language, f"{unit} x {count:,}", unit * count, FORMATS[:1]) for count in (repeat_count // 10, repeat_count)
        ]
    for language, title, text, formats in files:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            print(text, file=file, flush=True)
            for name in formats:
                command = [sys.executable, "-m", "kugiri", "analyze", "-m", language, "-f", name, file.name]
                start, peak = time.perf_counter(), measure_peak_megabytes(command)
                seconds = time.perf_counter() - start
                yield [language, title, name, seconds, f"{len(text) / seconds:,.0f}", peak]


def main() -> None:
    corpora_directory = parse_corpora_directory(__doc__)
    texts = {language: read_unseen_sentences(corpora_directory, language) for language in ("ja", "zh")}
    texts["en"] = list(read_lines(next(corpora_directory.glob("data/open/parallel/ntrex/*src.eng*"))))
    print_table("Words with tags", ["model", "M chars/s", "against peers (M chars/s)"], time_tagging(texts))
    print_table("Every attribute", ["", "chars/s", "against GiNZA"], time_full_analysis(texts))
    header = ["model", "text", "format", "seconds", "chars/s", "peak MB"]
    print_table("`kugiri analyze`, start-up included", header, time_command_line(texts))


if __name__ == "__main__":
    main()
