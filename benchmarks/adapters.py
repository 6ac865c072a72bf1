"""The adapters beside the tools that they replace: speed, and agreement with jieba."""

from functools import partial
from types import ModuleType

import jieba.analyse
import jieba.posseg
import pyarrow as pa
from common import (
    discard_results,
    load_peers,
    parse_corpora_directory,
    print_table,
    read_unseen_sentences,
    time_interleaved,
)

import kugiri
from kugiri import jieba as kugiri_jieba
from kugiri.integrations import arrow

ROUND_COUNT = 7
SENTENCES_PER_PASSAGE = 30


def index_flags(module: ModuleType, text: str) -> dict[tuple[int, str], str]:
    """The flag of each word but punctuation, by its end offset and text."""
    flags = {}
    end = 0
    for word, flag in module.posseg.lcut(text):
        end += len(word)
        if word.isalnum():
            flags[end, word] = flag
    return flags


def main() -> None:
    corpora_directory, rows = parse_corpora_directory(__doc__), []
    for language, peer in (("zh", "rjieba"), ("ja", "Vaporetto")):
        texts, nlp, segment = (
            read_unseen_sentences(corpora_directory, language),
            kugiri.load(language),
            load_peers(corpora_directory, language)[peer],
        )
        column = pa.array(texts)
        runs = {
            "Arrow": partial(arrow.cut, nlp, column, threads=1),
            "kept": lambda segment=segment, texts=texts: list(map(segment, texts)),
            "dropped": partial(discard_results, segment, texts),
        }
        seconds = time_interleaved(runs, ROUND_COUNT)
        speed = sum(map(len, texts)) / seconds["Arrow"] / 1e6
        rows.append([language, speed, peer, *(seconds[name] / seconds["Arrow"] for name in ("kept", "dropped"))])
    print_table(
        "Arrow, one thread", ["model", "M characters a second", "peer", "against it", "if it drops its words"], rows
    )

    texts = read_unseen_sentences(corpora_directory, "zh")[::3]
    passages = [
        "".join(texts[start : start + SENTENCES_PER_PASSAGE]) for start in range(0, 6000, SENTENCES_PER_PASSAGE)
    ]
    calls = {
        "lcut": (lambda module: module.lcut, texts),
        "lcut_for_search": (lambda module: module.lcut_for_search, texts[::4]),
        "posseg.lcut": (lambda module: module.posseg.lcut, texts[::20]),
        "extract_tags": (lambda module: module.analyse.extract_tags, passages),
    }
    rows = []
    for name, (get_function, inputs) in calls.items():
        seconds = time_interleaved(
            {
                module.__name__: partial(discard_results, get_function(module), inputs)
                for module in (kugiri_jieba, jieba)
            },
            5,
        )
        rows.append([name, seconds["jieba"] / seconds["kugiri.jieba"]])
    print_table("kugiri.jieba", ["call", "against jieba"], rows)

    flag_pairs = [(index_flags(kugiri_jieba, text), index_flags(jieba, text)) for text in texts[::6]]
    matches = []
    for actual, expected in flag_pairs:
        matches += [actual[key] == expected[key] for key in actual.keys() & expected.keys()]
    rows = [["jieba's words that Kugiri also has", len(matches) / sum(len(expected) for _, expected in flag_pairs)]]
    rows.append(["their flags, punctuation aside", sum(matches) / len(matches)])
    for name in ("extract_tags", "textrank"):
        overlap_count = keyword_count = 0
        for text in passages:
            expected_keywords = set(getattr(jieba.analyse, name)(text, 10))
            overlap_count += len(expected_keywords.intersection(getattr(kugiri_jieba.analyse, name)(text, 10)))
            keyword_count += len(expected_keywords)
        rows.append([f"top ten of {name}", overlap_count / keyword_count])
    print_table("Agreement with jieba", ["measure", "share"], ([name, f"{share:.1%}"] for name, share in rows))


if __name__ == "__main__":
    main()
