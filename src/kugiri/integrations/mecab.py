"""The part of MeCab's Python binding that most programs use: `import kugiri.integrations.mecab as MeCab`."""

import shlex
from dataclasses import dataclass, field

from kugiri.analyzer import Analyzer, load
from kugiri.errors import KugiriError
from kugiri.formats import mecab

FORMATTER_BY_NAME = {
    "": mecab.format_doc,
    "wakati": mecab.format_wakati,
    "yomi": mecab.format_yomi,
    "chasen": mecab.format_chasen,
}
BOS_EOS_FEATURE = "BOS/EOS,*,*,*,*,*,*,*,*"
# MeCab's values of `Node.stat`.
WORD_NODE = 0
BOS_NODE = 2
EOS_NODE = 3


@dataclass
class Node:
    """A token in MeCab's linked list.

    Attributes:
        surface: The word.
        feature: IPADIC's nine features, separated by commas.
        stat: 0 for a word, 2 for the node before the first word, and 3 for the node after the last.
        next: The following node.
    """

    surface: str
    feature: str
    stat: int
    next: "Node | None" = field(repr=False, compare=False)


class Tagger:
    """The counterpart of `MeCab.Tagger`.

    Args:
        arguments: "-Owakati", "-Oyomi", "-Ochasen", or nothing for MeCab's default output.
        nlp: The analyzer. By default the bundled `ja`.

    Raises:
        KugiriError: `arguments` holds another option.
    """

    def __init__(self, arguments: str = "", nlp: Analyzer | None = None) -> None:
        format_name = "".join(shlex.split(arguments)).replace("--output-format-type=", "-O").removeprefix("-O")
        if format_name not in FORMATTER_BY_NAME:
            raise KugiriError(
                f"the arguments are -Owakati, -Oyomi, -Ochasen or none, not {arguments!r}; there is no dictionary to"
                " name, and a user dictionary's CSV goes to tagger.nlp.load_words"
            )
        self.format_doc = FORMATTER_BY_NAME[format_name]
        self.nlp = nlp or load("ja")

    def parse(self, text: str) -> str:
        """The analysis of `text`, in the output format that `arguments` chose."""
        return "\n".join([*self.format_doc(self.nlp(text)), ""])

    def parseToNode(self, text: str) -> Node:
        """The node before the first word of `text`."""
        doc = self.nlp(text)
        node = Node("", BOS_EOS_FEATURE, EOS_NODE, None)
        for word, feature in reversed(list(zip(doc.words, mecab.format_token_features(doc), strict=True))):
            node = Node(word, feature, WORD_NODE, node)
        return Node("", BOS_EOS_FEATURE, BOS_NODE, node)
