import json
import pickle
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.synthetic_corpus import any_text

from kugiri import KugiriError
from kugiri.proofread import Checker, report
from kugiri.proofread.phrases import find_highlights

DOCUMENT = (Path(__file__).parents[2] / "examples/draft.md").read_text("utf-8")


@pytest.fixture(scope="module")
def checkers():
    return {language: Checker(language) for language in ("ja", "zh")}


def get_findings(review):
    return [finding for sentence in review.sentences for finding in sentence.findings]


def summarize_findings(review):
    return [
        (finding.kind, review.text[finding.start : finding.end], finding.suggestion) for finding in get_findings(review)
    ]


def apply_suggestions(review):
    text = review.text
    for finding in reversed(get_findings(review)):
        text = text[: finding.start] + finding.suggestion + text[finding.end :]
    return text


@pytest.mark.parametrize(
    ("language", "kind", "text", "corrected"),
    [
        ("ja", "homophone", "日本書記には古い伝承が記されている。", "日本書紀には古い伝承が記されている。"),
        ("ja", "dropped", "この道は今も使われいる。", "この道は今も使われている。"),
        ("ja", "doubled", "新しい店がが駅前に開業した。", "新しい店が駅前に開業した。"),
        (
            "ja",
            "spelling",
            "サーバーを止める。サーバを替える。サーバーが動く。",
            "サーバーを止める。サーバーを替える。サーバーが動く。",
        ),
        ("ja", "weekday", "会は２０２４年４月１日（火）に開く。", "会は２０２４年４月１日（月）に開く。"),
        ("zh", "homophone", "这个问题以经解决了。", "这个问题已经解决了。"),
        ("zh", "homophone", "這個問題以經解決了。", "這個問題已經解決了。"),
        ("zh", "doubled", "客人都很喜欢它的的味道。", "客人都很喜欢它的味道。"),
        ("zh", "weekday", "会议于2024年4月1日星期二举行。", "会议于2024年4月1日星期一举行。"),
    ],
)
def test_error_is_detected_and_its_suggestion_corrects_it(checkers, language, kind, text, corrected):
    review = checkers[language](text)
    assert [finding.kind for finding in get_findings(review)] == [kind]
    assert apply_suggestions(review) == corrected
    assert summarize_findings(checkers[language](corrected)) == []


@pytest.mark.parametrize(
    "skipped",
    [
        "---\ntitle: 2月31日です。\n---\n",
        "```\n2月31日です。\n```\n",
        '    print("2月31日です。")  # 2月31日です。\n',
        "これは`2月31日`と[2月31日](https://example.org/2月31日)と![2月31日](a.png)です。\n",
        "<!--\n2月31日です。\n-->\n",
        "$$\n2月31日\n$$\n",
        "[参考]: https://example.org/2月31日\n",
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_markup_is_skipped_and_positions_are_in_the_source(checkers, skipped, end):
    text = f"{skipped}\n> - 😀**締切**は、\n>   4月31日です。\n".replace("\n", end)
    review = checkers["ja"](text)
    assert summarize_findings(review) == [("date", "4月31日", None)]
    assert review.position(review.sentences[-1].findings[0].start) == (text.count("\n"), 5)


@pytest.mark.parametrize(
    "text",
    [
        "| 日 | 事 |\n|--|--|\n| a\\|b | 4月31日 |",
        "!!! note\n    4月31日です。",
        "<p>4月31日</p>",
        "本文[^1]。\n\n[^1]: 締切は4月31日。",
        "$aに入れ、4月31日に$bを見る。",
        "a<b のとき、4月31日。c>d なら終わる。",
        '=== "甲"\n\n    !!! note\n\n        4月31日です。',
        '!!! note "4月31日"',
        "<Tabs>\n\n    4月31日です。",
        "<td>2月</td><td>30日と4月31日</td>",
        "# 4月31日",
    ],
)
def test_prose_is_extracted_from_every_kind_of_block(checkers, text):
    assert summarize_findings(checkers["ja"](text)) == [("date", "4月31日", None)]


@given(st.lists(any_text | st.sampled_from([*"`*[]()<>|#\\$\n\n\n", "&amp;", "> ", "- ", "店がが開いた。", "2月30日"])))
def test_any_text_has_spans_within_their_sentences(checkers, pieces):
    text = "".join(pieces) + "\n\nこれは、その本のことです。"
    review = checkers["ja"](text)
    previous_end = 0
    for sentence in review.sentences:
        assert previous_end <= sentence.start < sentence.end and text[sentence.start : sentence.end] == sentence.text
        assert sum(sentence.probabilities) == pytest.approx(1, abs=1e-3)
        assert bool(sentence.highlights) == bool(sentence.level)
        assert all(
            sentence.start <= span.start < span.end <= sentence.end
            for span in (*sentence.highlights, *sentence.shades, *sentence.findings)
        )
        previous_end = sentence.end


@pytest.mark.parametrize(("word", "phrase"), [("1992", "1992年に"), ("姉妹", "3人姉妹の末っ子として")])
def test_highlight_covers_a_whole_phrase(ja, word, phrase):
    doc = ja("彼女は1992年に、3人姉妹の末っ子として生まれた。")
    (highlight,) = find_highlights(ja, doc, [float(text == word) for text in doc.words])
    assert doc.text[highlight.start : highlight.end] == phrase


def test_date_findings_cover_the_whole_date(checkers):
    findings = summarize_findings(
        checkers["ja"]("## 2023-02-29\n\n1995（平成7）年に開業した。令和5年2月29日に閉じた。")
    )
    assert [text for _, text, _ in findings] == ["2023-02-29", "令和5年2月29日"]


def test_heading_is_not_classified_and_ranks_last(checkers):
    last = checkers["ja"](DOCUMENT).ranked[-1]
    assert (last.text, last.level, last.risk) == ("星屑珈琲の歩み", 0, 0)


def test_user_words_are_exempt_and_checkers_and_results_can_be_pickled(checkers):
    checker = pickle.loads(pickle.dumps(Checker("ja", ["サーバ"])))
    assert [kind for kind, *_ in summarize_findings(checker(DOCUMENT))] == ["era", "dropped", "weekday", "doubled"]
    review = checkers["ja"](DOCUMENT)
    assert [sentence.highlights for sentence in pickle.loads(pickle.dumps(review)).sentences] == [
        sentence.highlights for sentence in review.sentences
    ]


def test_reports_escape_document_text(checkers):
    reviews = [("<i>.md", checkers["ja"]("<script>\x1b[2Jは4月31日に開く。", markdown=False))]
    assert next(report(reviews, "lines", 4)).startswith("<i>.md:1:14: date: ")
    assert json.loads(next(report(reviews, "jsonl")))["findings"][0]["column"] == 14
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed("".join(report(reviews, "html")))
    assert "span" in tags and not {"script", "i"} & set(tags)


def test_invalid_document_or_model_error_names_the_cause(checkers):
    for action, message in (
        (lambda: checkers["zh"](DOCUMENT), "use -m ja"),
        (lambda: checkers["ja"]("\n" + "あ" * 10_001), "at line 2 has more than"),
        (lambda: Checker("en"), "no proofreading model at en"),
    ):
        with pytest.raises(KugiriError, match=message):
            action()
    assert checkers["ja"]("English only.").sentences == []
