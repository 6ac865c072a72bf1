import json

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.synthetic_corpus import any_text

import kugiri
from kugiri.formats import jsonl
from kugiri.integrations import arrow

TEXTS = ["科学家在 图书馆", None, "", " \n", "AB-12😀é"]
any_string = st.none() | any_text.map(lambda text: text.encode(errors="replace").decode())


def segment_texts(nlp, texts):
    return [None if text is None else nlp.cut(text) for text in texts]


@given(st.lists(any_string), st.sampled_from([pa.string(), pa.large_string(), pa.string_view()]), st.integers(0, 3))
def test_rows_are_segmented_like_strings(zh, texts, data_type, start):
    result = arrow.cut(zh, pa.array(texts, data_type)[start:])
    result.validate(full=True)
    assert (result.type, result.to_pylist()) == (arrow.WORDS, segment_texts(zh, texts[start:]))


def test_chunked_columns_on_threads_respect_user_words_and_patterns(monkeypatch):
    monkeypatch.setattr(arrow, "CHUNK_BYTES", 20)
    nlp = kugiri.load("zh")
    nlp.add_word("在 图书")
    nlp.add_pattern("B-[0-9]")
    column = pa.chunked_array([TEXTS * 9, [], TEXTS], pa.string())
    for encoded_column in (column, column.dictionary_encode()):
        assert arrow.cut(nlp, encoded_column, threads=2).to_pylist() == segment_texts(nlp, TEXTS * 10)
    assert arrow.cut(nlp, pa.nulls(2)).to_pylist() == [None, None]


def test_polars_and_pandas_columns_keep_their_library(zh):
    pl = pytest.importorskip("polars")
    words = pl.col("text").map_batches(lambda texts: arrow.cut(zh, texts), pl.List(pl.String), is_elementwise=True)
    assert pl.LazyFrame({"text": TEXTS}).select(words).collect()["text"].to_list() == segment_texts(zh, TEXTS)
    for data_type in (object, "string"):
        result = arrow.cut(zh, pd.Series(TEXTS, list("vwxyz"), data_type))
        assert result["v"] == zh.cut(TEXTS[0]) and result.isna().tolist() == [text is None for text in TEXTS]


def test_an_analysis_has_what_json_lines_has(ja):
    first, second = arrow.analyze(ja, pa.array([text := "太郎は京都で本を買った。", None])).to_pylist()
    assert (first | {"text": text}, second) == (json.loads(jsonl.format_doc(ja(text))[0]), None)


def test_other_columns_are_refused(zh):
    with pytest.raises(kugiri.KugiriError, match="must hold strings, not int64"):
        arrow.cut(zh, pa.array([1]))
    with pytest.raises(TypeError, match="one column"):
        arrow.cut(zh, pa.table({"text": TEXTS}))
