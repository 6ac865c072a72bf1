import pytest

import kugiri
from kugiri import Doc


@pytest.mark.parametrize(
    "sentences",
    [
        "姉は「寒いね。もう帰ろう」と言った。",
        "雨だ。|傘がない！？|困った…。|帰ろう",
        "「行こう。」|「うん。」",
        "「寒いね。」と姉が言った。|私は黙った。",
        "すごい！と思った。|ところが違った。",
        "本当？|ところで話は変わる。",
        "『彼は「はい。」と答えた。嘘だ。』という話。|次。",
        "これは例である．|円周率は３．１４だ．",
        "他说：“走吧。天黑了。”|我们就走了。",
        "“走吧！”他说。",
        "这本书（第二版。已绝版)很好。|去买吧。",
        "（注：见附录。）|下面继续。",
        "括号（没有关上。|第二句。",
        "多余的。”|第二句。",
        "約翰．甘迺迪是總統。",
        "結果は良好．|次に考察．|CNNを使う．|1つ目はこれである．",
        "えっ！|とつぜん雨が降った。",
        "好难过:(。|明天好了:)。",
        '买了5" 屏幕。|又买了7" 的。',
        "1. 引言",
        "Dr. Li met Mr. J. Smith at example.org. |It cost 3.5 dollars, e.g. a tea.",
        "「雨だよ。」|「傘は？」|弟は首を振った。",
        "「はい。」「いいえ。」と二人は答えた。",
        "「もう帰るね」|扉が閉まった。",
        "「猫」「犬」どちらも好きだ。",
        "「頑張れ！」の一言が効いた。",
        "“天亮了。”|他推开窗。",
        "“到了吗？”妈妈着急地问。|没人回答。",
        "“加油！”这句话很有用。",
        "他说：“好。“|我们笑了。",
        "他生于一九零零年。[1][2]|后来迁居上海。",
        "財布を忘れた（笑）|次は気をつける。",
        "楽しかった♪|写真を送ります(^_^)|見てね",
        "「来る？」|「うん」|二人は歩き出した。",
        "食べすぎた笑 |明日は走る！笑 |でも苦笑 だけ",
        "遅れそうwww|先に行って",
        "やった！🎉|次も勝つ。",
        "こんにちは😊|今日は🍣を食べた。",
        "寿司🍣食べたい",
        "🎉新商品のお知らせ",
        "眠い(笑)と書いた(笑)。",
        "太好吃了😋😋|下次再来👍🏽|推荐",
        "我❤北京，买了🍎和🍌。",
        "算了吧……|明天再说。|我……我不知道。",
        "Yahoo!天気を見た。|OK!|次へ。",
        "OK！|iPhoneを買う。|有wifi？|app能用吗？",
        "ハイキュー!!を読んだ。|すごい！|でも長い。",
        "条件是a != b。",
        "He lives in the U.S. |We met the U.S. Army there.",
        "Ask J. R. Smith Jr. about Fig. 2 on Jan. 5. |So did I. |It worked.",
        "She works at Yahoo! Japan. |I said no. |Tom agreed.",
        "Well . . . maybe not... |Let me think.",
        '"Who is it?" Anna asked. |"Me." |The door opened.',
        "He said 'Stop.' |They stopped. |nobody moved.",
        "Great work 😊 |See you. |I ❤ Paris.",
        "标题\n|正文「开始。\r\n|结束」。",
    ],
)
def test_text_is_split_at_sentence_boundaries(sentences):
    expected = [sentence.strip() for sentence in sentences.split("|")]
    assert [sentence.text for sentence in Doc(sentences.replace("|", "")).sentences] == expected


def test_no_sentence_ends_inside_or_with_a_longer_word():
    nlp = kugiri.load("ja")
    nlp.add_word("モーニング娘。")
    doc = nlp("モーニング娘。が好き。https://example.org/?q=1を見て。")
    assert [sentence[0].text for sentence in doc.sentences] == ["モーニング娘。", "https://example.org/?q=1"]


def test_the_english_model_ends_a_sentence_after_a_rare_word_or_an_abbreviation(en):
    sentences = [
        "We saw Mr. Quill at the Zocalo.",
        "Vendors sold figs, dates, etc.",
        "They left at 5 p.m.",
        "It rained.",
    ]
    assert [sentence.text for sentence in en(" ".join(sentences)).sentences] == sentences


@pytest.mark.parametrize("unit", ["😊", "♪ ", "(笑)", "「あ。」", "あw", ". ", "…", "。[1]", "“", "a!"])
def test_sentences_cover_a_long_repetitive_line(unit):
    text = "あ" + unit * 5000 + "終"
    assert "".join(sentence.text for sentence in Doc(text).sentences).replace(" ", "") == text.replace(" ", "")
