"""Seeded synthetic training data. Label noise keeps confidences away from 0 and 1, so that they depend on weights."""

import json
import random

import kugiri
from kugiri import Entry

# A word is (text, UPOS, tag, lemma, reading).
JA_NOUNS = [
    (text, "NOUN", "名詞-一般", text, reading)
    for text, reading in [
        ("猫", "ネコ"),
        ("図書館", "トショカン"),
        ("手紙", "テガミ"),
        ("市場", "イチバ"),
        ("市場", "シジョウ"),
        ("風車", "フウシャ"),
        ("風車", "カザグルマ"),
        ("パン", "パン"),
        ("行い", "オコナイ"),
    ]
]
JA_NAMES = [
    (text, "PROPN", "名詞-固有名詞", text, reading)
    for text, reading in [("山田", "ヤマダ"), ("中島", "ナカジマ"), ("中島", "ナカシマ"), ("森", "モリ")]
]
JA_VERBS = [
    (text, "VERB", "動詞-一般", lemma, reading)
    for text, lemma, reading in [
        ("見", "見る", "ミ"),
        ("書い", "書く", "カイ"),
        ("行っ", "行く", "イッ"),
        ("行っ", "行う", "オコナッ"),
        ("探し", "探す", "サガシ"),
    ]
]
JA_PARTICLES = [("が", "nsubj", "ガ"), ("を", "obj", "ヲ"), ("で", "obl", "デ"), ("は", "nsubj", "ハ")]
JA_LEXICON = [
    Entry("市場", 40, "名詞-一般", None, "シジョウ"),
    Entry("風車", 9, None, None, "カザグルマ"),
    Entry("手紙", 30, None, None, "シュシ"),
    Entry("行っ", 80, "動詞-一般", "行う", "オコナッ"),
    Entry("書い", None, None, "書える", None),
    Entry("読ん", 50, "動詞-一般", "読む", "ヨン"),
    Entry("博物館", 20, "名詞-一般", None, "ハクブツカン"),
    Entry("図書", 15, "名詞-一般", None, "トショ"),
]
JA_CLUSTERS = {"図書館": "site", "市場": "site", "博物館": "site", "山田": "name", "森": "name", "猫": "animal"}
ZH_NOUNS = [("图书馆", "tú shū guǎn"), ("银行", "yín háng"), ("书", "shū"), ("他", "tā"), ("她", "tā"), ("行", "háng")]
ZH_VERBS = [("看", "kàn"), ("看", "kān"), ("去", "qù"), ("喜欢", "xǐ huan"), ("行", "xíng")]
ZH_VARIANTS = {"圖": "图", "書": "书", "館": "馆", "銀": "银", "歡": "欢"}
NEW_WORD_TEXTS = ["她取出玄霜鉴走了。", "他把玄霜鉴交给师父", "没有人见过玄霜鉴的样子"]
LEVEL_PHRASES = ("静かな森", "古い言葉", "新しい建物", "確かな数字")


def build_token(word, head, dep, entity="O"):
    columns = dict(zip(("text", "pos", "tag", "lemma", "reading"), word, strict=True))
    return columns | {"head": head, "dep": dep, "entity": entity}


def build_japanese_record(rng, entity_label):
    """Return a JSON Lines record that annotates every layer."""
    tokens, arguments = [], []
    for particle, dep, role in rng.sample(JA_PARTICLES, rng.randint(1, 3)):
        start = sum(len(token["text"]) for token in tokens)
        if rng.random() < 0.35:
            is_entity = rng.random() < 0.9
            begin_tag, inside_tag = (f"B-{entity_label}", f"I-{entity_label}") if is_entity else "OO"
            tokens.append(build_token(rng.choice(JA_NAMES), len(tokens) + 1, "compound", begin_tag))
            tokens.append(build_token(("さん", "NOUN", "接尾辞", "さん", "サン"), None, dep, inside_tag))
        else:
            noun = rng.choice(JA_NOUNS)
            entity = "B-SITE" if noun[0] in ("図書館", "市場") and rng.random() < 0.7 else "O"
            noun = (noun[0], *JA_NAMES[0][1:3], *noun[3:]) if rng.random() < 0.15 else noun
            # Some phrases attach to the next word instead of the verb.
            head = len(tokens) + 2 if rng.random() < 0.15 else None
            tokens.append(build_token(noun, head, dep if rng.random() < 0.85 else "obl", entity))
        end = sum(len(token["text"]) for token in tokens)
        gold_role = rng.choice("ガガヲデ") if particle == "は" else role
        arguments.append({"role": gold_role, "start": start, "end": end, "head": end - len(tokens[-1]["text"])})
        tokens.append(build_token((particle, "ADP", "助詞", particle, role), len(tokens) - 1, "case"))
    verb_index = len(tokens)
    tokens.append(build_token(rng.choice(JA_VERBS), -1, "root"))
    tokens.append(build_token(("た", "AUX", "助動詞", "た", "タ"), None, "aux"))
    tokens.append(build_token(("。", "PUNCT", "補助記号", "。", "。"), None, "punct"))
    for token in tokens:
        token["head"] = verb_index if token["head"] is None else token["head"]
    return {"tokens": tokens, "predicates": [{"token": verb_index, "arguments": arguments}], "one_sentence": True}


def write_japanese_treebank(path, sentence_count, seed=0, entity_label="PERSON"):
    rng = random.Random(seed)
    records = [build_japanese_record(rng, entity_label) for _ in range(sentence_count)]
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), "utf-8")
    return path


def build_fine_grained_docs(docs):
    """Return `docs` in a second segmentation standard, which splits two compounds."""
    splits = {"図書館": ["図書", "館"], "手紙": ["手", "紙"]}
    return [kugiri.Doc.from_words([part for word in doc.words for part in splits.get(word, [word])]) for doc in docs]


def build_chinese_treebank(sentence_count, seed=0):
    rng, docs = random.Random(seed), []
    for _ in range(sentence_count):
        pairs = [rng.choice(ZH_NOUNS), rng.choice(ZH_VERBS), rng.choice(ZH_NOUNS), ("。", "。")]
        words, readings = zip(*pairs, strict=True)
        columns = {
            "pos": [rng.choice(["NOUN", "NOUN", "PROPN"]), "VERB", "NOUN", "PUNCT"],
            "reading": readings,
            "head": [1, -1, 1, 1],
            "dep": ["nsubj", "root", rng.choice(["obj", "obj", "obl"]), "punct"],
        }
        docs.append(kugiri.Doc.from_words(words, columns, one_sentence=True))
    return docs


def build_recipe_graph(rng):
    """Return the flow graph of a two-step recipe, in the JSON format of `kugiri recipe`."""
    first_food, second_food = rng.sample(["玉ねぎ", "卵", "豚肉", "大根", "パン"], 2)
    segments = [
        (first_food, "F"),
        (f"{rng.randint(1, 4)}個", "Q"),
        ("を", None),
        (rng.choice(["切", "洗", "割"]), "Ac"),
        ("る。\n", None),
        (rng.choice(["鍋", "フライパン"]), "T"),
        ("で", None),
        (second_food, "F"),
        (rng.choice("とを"), None),
        (f"{rng.randint(2, 9)}分", "D"),
        (rng.choice(["炒め", "煮", "ゆで"]), "Ac"),
        ("る。", None),
    ]
    text, nodes = "", []
    for segment, label in segments:
        if label:
            span = {"start": len(text), "end": len(text + segment)}
            nodes.append({"id": len(nodes), "text": segment, "label": label, **span})
        text += segment
    links = [(0, 2, "Targ"), (1, 0, "other-mod"), (2, rng.choice([6, 6, 4]), "Targ"), (3, 6, "T-comp")]
    links += [(4, 6, rng.choice(["Targ", "F-comp"])), (5, 6, "other-mod")]
    edges = [{"source": source, "target": target, "label": label} for source, target, label in links]
    return {"text": text, "nodes": nodes, "edges": edges, "root": 6}


def build_recipe_graphs(recipe_count, seed=0):
    rng = random.Random(seed)
    return [build_recipe_graph(rng) for _ in range(recipe_count)]


def build_proofreading_labels(label_count, seed=0):
    """Return labels whose level correlates with the text and with every numeric field of the context."""
    rng, labels = random.Random(seed), []
    for index in range(label_count):
        level = rng.choices(range(4), [4, 2, 2, 2])[0]
        phrase = LEVEL_PHRASES[level if rng.random() < 0.6 else rng.randrange(4)]
        context = {
            "kind": "item" if rng.random() < 0.1 + 0.2 * level else "text",
            "place": rng.randint(0, level + 1),
            "cited": rng.random() < 0.1 + 0.2 * level,
            "heading": "概要",
            "before": rng.randint(0, 1 + 10 * level),
            "after": rng.randint(0, 60 - 15 * level),
            "mean_length": rng.randint(15, 25) + 5.0 * level,
            "mean_cited": rng.randint(0, 1 + level) / 8,
            "mean_items": rng.randint(0, 4 - level) / 8,
        }
        text = f"第{index}の{rng.choice('町村山川')}には{'とても' * rng.randint(0, level)}{phrase}がある。"
        labels.append({"text": text, "level": level, "page": f"page {index % 20}", "context": context})
    return labels


def build_project_texts():
    return [f"{noun[0]}で玄霜鑑を{verb[0]}た。" for noun in JA_NOUNS[:4] for verb in JA_VERBS[:3]]


def write_corpus_with_errors(path):
    """Write a KyTea corpus with two segmentation errors, a tag error and a spelling variant."""
    rng = random.Random(3)
    lines = [
        f"{rng.choice(['猫', '図書館', '手紙', 'サーバー'])}/名詞 {rng.choice('がをで')}/助詞 "
        f"{rng.choice(JA_VERBS)[0]}/動詞 た/助動詞"
        for _ in range(200)
    ]
    lines[20] = "図書/名詞 館/名詞 が/助詞 見/動詞 た/助動詞"
    lines[50] = "猫が/名詞 手紙/名詞 を/助詞 見/動詞 た/助動詞"
    lines[80] = "手紙/動詞 で/助詞 猫/名詞 を/助詞 探し/動詞 た/助動詞"
    lines[110] = "サーバ/名詞 を/助詞 見/動詞 た/助動詞"
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path
