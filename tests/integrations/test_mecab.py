import pytest

import kugiri
from kugiri.integrations import mecab


def test_output_formats_and_nodes_match_mecab():
    text = "本を買った"
    assert mecab.Tagger("-O wakati").parse(text) == "本 を 買っ た \n"
    assert mecab.Tagger("-Oyomi").parse(text) == "ホンヲカッタ\n"
    assert mecab.Tagger("-Ochasen").parse(text).split("\n")[2::2] == [
        "買っ\tカッ\t買う\t動詞-一般\t五段-ワア行\t",
        "EOS",
    ]
    node, rows = mecab.Tagger().parseToNode(text).next, []
    while node.next:
        rows, node = [*rows, f"{node.surface}\t{node.feature}\n"], node.next
    assert "".join(rows) + "EOS\n" == mecab.Tagger().parse(text) and rows[2].split(",")[6:8] == ["買う", "カッ"]
    with pytest.raises(kugiri.KugiriError, match="no dictionary"):
        mecab.Tagger("-d ipadic")
