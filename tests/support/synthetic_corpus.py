"""A synthetic language to train on, and Hypothesis strategies for text that is hard to segment."""

import random

from hypothesis import strategies as st

from kugiri import Doc

CHARACTERS = [chr(0x4E10 + i) for i in range(60)]


def generate_words(seed=0):
    rng = random.Random(seed)
    lengths = [1] * 10 + [2] * 40 + [3] * 16 + [4] * 8 + [5, 6, 7, 9]
    return list(dict.fromkeys("".join(rng.choices(CHARACTERS, k=length)) for length in lengths))


def generate_corpus(sentences, seed=0, language=0):
    rng = random.Random(seed)
    words = generate_words(language)
    return [Doc.from_words(rng.choices(words, k=rng.randint(3, 12))) for _ in range(sentences)]


def generate_treebank(sentences, seed=0, label="WHO"):
    """Subject, object and verb, with every attribute. A name is two words, and the reading of 甲 depends on its tag."""
    rng = random.Random(seed)
    docs = []
    for _ in range(sentences):
        rows = []
        for particle, relation in rng.sample([("が", "nsubj"), ("を", "obj")], 2):
            if rng.random() < 0.4:
                rows.append((rng.choice("甲乙丙"), "PROPN", "name", len(rows) + 1, "compound", f"B-{label}"))
                rows.append((rng.choice(["氏", "君"]), "NOUN", "title", None, relation, f"I-{label}"))
            else:
                rows.append((rng.choice(["甲", "亀の子", "鳥", "草花"]), "NOUN", "noun", None, relation, "O"))
            rows.append((particle, "ADP", "particle", len(rows) - 1, "case", "O"))
        rows.append((rng.choice("見居得寝") + rng.choice("るた"), "VERB", "verb", -1, "root", "O"))
        words, pos, tags, heads, deps, entities = zip(*rows, strict=True)
        columns = {"pos": pos, "tag": tags, "dep": deps, "entity": entities}
        columns["head"] = [len(rows) - 1 if head is None else head for head in heads]
        columns["lemma"] = [word.replace("た", "る") for word in words]
        columns["reading"] = [{"name": "コウ", "noun": "カブト"}[row[2]] if row[0] == "甲" else row[0] for row in rows]
        docs.append(Doc.from_words(words, columns, one_sentence=True))
    return docs


EDGE_CASE_STRINGS = [
    *" \t\n\r\u3000\x00\x1c\x85\u200d\u200c\ufe0f\u20e3\u0301\u3099\uffff\ud800\U000e0100",
    *"👩🏽🚀🇯🇵𠮷ｶﾞか각\u1100\u1161\u11a8क\u094d\u0600\u0903㍿…。「」",
    *"aZ19.,:/@１Ａ，",
    "http://",
    "www.",
    "a@b.cn",
    "图书馆",
    "東京都",
]
any_text = st.lists(st.sampled_from(EDGE_CASE_STRINGS) | st.characters(), max_size=30).map("".join)
synthetic_text = st.lists(st.sampled_from(generate_words() + CHARACTERS + ["a", "字"]), min_size=1, max_size=8).map(
    "".join
)
