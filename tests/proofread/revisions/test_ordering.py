import json
from datetime import datetime

import pytest

from kugiri import KugiriError
from kugiri.proofread.revisions.history import read_history
from kugiri.proofread.revisions.timestamps import parse_timestamp


def read_order(tmp_path, records):
    """Return the indices of `records` in the order in which the history is read."""
    rows = [{"page": "a.md", "text": f"第{index}版です。", "comment": index} | row for index, row in enumerate(records)]
    (path := tmp_path / "history.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    (page,) = read_history(path)
    return [int(revision.comment) for revision in page.revisions]


@pytest.mark.parametrize(
    "text",
    [
        "2023-11-20T15:04:00Z",
        "2023-11-21 00:04:00 +0900",
        "Tue Nov 21 00:04:00 2023 +0900",
        "Mon, 20 Nov 2023 10:04:00 -0500",
        "Mon, 20 Nov 2023 10:04:00 EST",
        "Tue Nov 21 00:04:00 JST 2023",
        "Tue Nov 21 2023 00:04:00 GMT+0900 (日本標準時)",
        "2023-11-20 15:04:00 +0000 UTC",
        "2023-11-20 23:04:00.000000000 +0800 CST",
        "2023/11/20 15:04",
        "2023.11.20 15:04",
        "20.11.2023 15:04",
        "11/20/2023 3:04 PM",
        "15:04, 20 November 2023",
        "2023年11月20日 (月) 15:04 (UTC)",
        "２０２３年１１月２０日　午後３時４分",
        "令和5年11月20日 月曜日 15時04分00秒",
        "二〇二三年十一月二十日 星期一 下午3:04",
        "民國112年11月20日 15:04",
        "20231120150400",
        "1700492640",
        "1700492640 +0900",
        "1700492640000",
        "1700492640.0",
    ],
)
def test_timestamp_formats_are_equivalent(text):
    assert set(parse_timestamp(text).seconds.values()) == {datetime.fromisoformat("2023-11-20T15:04Z").timestamp()}


@pytest.mark.parametrize(
    "timestamps",
    [
        ["Wed Feb 7 09:00:00 2024 +0900", "Fri Aug 9 09:00:00 2024 +0900", "Mon Dec 2 09:00:00 2024 +0900"],
        ["2024/2/27", "2024/9/1", "2024/10/1"],
        ["2024年2月27日", "2024年9月1日", "2024年10月1日"],
        ["2024-05-02T01:00+09:00", "2024-05-01T17:00Z", "2024-05-01T12:00-08:00"],
        ["05/01/2024", "04/02/2024", "13/02/2024"],
        ["1/5/2024", "2/4/2024", "2/13/2024"],
        [999_999_999, "2010-01-01", 1_700_000_000_000],
    ],
)
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0], [1, 2, 0]])
def test_revisions_are_sorted_by_time(tmp_path, timestamps, order):
    indices = read_order(tmp_path, [{"timestamp": timestamps[index]} for index in order])
    assert [order[index] for index in indices] == [0, 1, 2]


@pytest.mark.parametrize(
    ("timestamps", "message"),
    [
        (["03/04/2024", "04/03/2024"], "'03/04/2024'.* is ambiguous"),
        (["2024-05-01 10:00", "2024-05-01 12:00Z"], "is ambiguous"),
        (["13/04/2024", "04/13/2024"], "line 2: the timestamp '04/13/2024' orders"),
        (["2024-05-01", "2 weeks ago"], "line 2: the timestamp '2 weeks ago' is not a full date"),
        (["Mar 5 10:00"], "not a full date"),
        (["2024-02-30"], "not a full date"),
        (["2024-05-01 10:00 XYZ"], "not a full date"),
        (["2024-05-02", None, "2024-05-01"], "some revisions have no timestamp"),
        (["2024-05-02", "2024-05-01", "2024-05-03", "2024-05-02"], "two revisions have the timestamp '2024-05-02'"),
    ],
)
def test_ambiguous_order_is_an_error(tmp_path, timestamps, message):
    with pytest.raises(KugiriError, match=message):
        read_order(tmp_path, [{"timestamp": timestamp} for timestamp in timestamps])


def test_ties_follow_revision_numbers_or_the_direction_of_the_file(tmp_path):
    assert read_order(tmp_path, [{"revision": number} for number in (10, 0, 9)]) == [1, 2, 0]
    assert read_order(tmp_path, [{"Date": f"2024-05-0{day}"} for day in (2, 2, 1)]) == [2, 1, 0]


@pytest.mark.parametrize(
    ("days", "lengths", "expected"),
    [
        ([4, 5, 6, 1, 2, 3], [4, 5, 6, 1, 2, 3], [3, 4, 5, 0, 1, 2]),
        ([2, 3, 4, 1, 5, 6], [1, 2, 3, 4, 5, 6], [0, 1, 2, 3, 4, 5]),
    ],
    ids=["concatenated files", "rebased commit"],
)
def test_a_nearly_sorted_file_takes_the_order_with_smaller_edits(tmp_path, days, lengths, expected):
    records = [
        {"timestamp": f"2024-05-0{day}", "text": "".join(f"第{index}の文。" for index in range(length))}
        for day, length in zip(days, lengths, strict=True)
    ]
    assert read_order(tmp_path, records) == expected
