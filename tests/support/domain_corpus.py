"""A small domain corpus of invented names that the bundled `zh` model segments wrongly, and a server launcher."""

import itertools
import re
import subprocess
import sys
from contextlib import contextmanager

from kugiri import Doc, Mark

NAMES = ["听雨不归", "再看剑", "白了头"]
SENTENCE_TEMPLATES = [
    "{} 走进 了 房间 。",
    "我们 都 认识 {} 。",
    "昨天 {} 没有 回来 。",
    "他 把 书 交给 {} 之后 就 走 了 。",
    "听说 {} 已经 到 了 北京 。",
    "这 件 事 只有 {} 知道 。",
    "老师 问 {} 为什么 迟到 。",
    "{} 和 朋友 一起 吃饭 。",
]
GOLD_DOCS = [
    Doc.from_words(template.format(name).split()) for template, name in itertools.product(SENTENCE_TEMPLATES, NAMES)
]
TEXTS = [doc.text for doc in GOLD_DOCS]
NAME = NAMES[0]


def make_word_mark(sentence_index, text, word, column="gaps", value=None):
    """Return a mark on the first occurrence of `word` in `text`. By default it annotates the span as one word."""
    start = text.index(word)
    if column == "gaps":
        value = "|" + "-" * (len(word) - 1) + "|"
    return Mark(sentence_index, column, start, start + len(word), value)


def make_name_marks(column="gaps", value=None, count=3):
    """Return a mark on `NAME` in each of the first `count` of the `TEXTS` that contain it."""
    marks = [make_word_mark(index, text, NAME, column, value) for index, text in enumerate(TEXTS) if NAME in text]
    return marks[:count]


def read_server_url(process):
    output_lines = []
    for line in process.stderr:
        match = re.search(r"http://\S+", line)
        if match:
            return match[0]
        output_lines.append(line)
    raise AssertionError(f"the server exited before printing its URL:\n{''.join(output_lines)}")


@contextmanager
def run_server(directory, *arguments):
    """Run a `kugiri` server command in `directory` on a free loopback port, and yield its process and its URL."""
    command = [sys.executable, "-m", "kugiri", *arguments, "--port", "0"]
    with subprocess.Popen(command, cwd=directory, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield process, read_server_url(process)
        finally:
            process.terminate()
            assert "Traceback" not in process.stderr.read()
