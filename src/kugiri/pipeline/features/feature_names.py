"""The names by which feature templates refer to the columns of a `TokenFeatureMatrix`.

Model files store and hash the text of each template, so these strings cannot change.
"""

from kugiri.text.lexicon import UPOS_TAGS
from kugiri.util.hashing import hash_string

# In the order of the fields of the `TokenFeatures` struct.
TOKEN_FEATURE_NAMES = (
    "run",  # the index of the token's segment, which ends at a full stop, a line end or the end of the document
    "word",  # in lower case, normalized in width and script, and with every digit as 0
    "first",  # the first character
    "last",  # the last character
    "start",  # the prefix of 2 characters
    "ending",  # the suffix of 2 characters
    "long_ending",  # the suffix of 3 characters
    "shape",  # the first three runs of character classes
    "length",  # in characters, at most 8
    "listed",  # the lexicon tag: the most frequent tag in the lexicons
    "senses",  # the lexicon tag set: all frequent tags, and which lexicons contain the word
    "coarse",  # the coarse tag set: the first and last levels of those tags
    "usual",  # the ambiguity class: the word's frequent tags in the training corpus
    "cluster",  # the distributional word cluster
    "pos",  # the predicted UPOS
    "tag",  # the predicted corpus-specific tag
)
# The features that are looked up in the `LexemeTable`.
LEXEME_FEATURE_NAMES = ("listed", "senses", "coarse", "usual", "cluster")
# The features of a five-token window: "word-1" is the previous token's word, and "word0" is the current token's.
WINDOW_FEATURE_NAMES = tuple(f"{name}{offset}" for offset in range(-2, 3) for name in TOKEN_FEATURE_NAMES)

# An entry of the character table has the normalized character in bits 0-15, its class in bits 16-19, and these flags.
IGNORED_FLAG = 1 << 20
FULL_STOP_FLAG = 1 << 21
# The most slots of the lexeme table that one lookup probes.
MAX_PROBE_DISTANCE = 256

# The low bits of a `pos` feature are the UPOS id, or 0, so that kernels can test for a part of speech.
UPOS_ID_MASK = 31
UPOS_IDS = {name: upos_id for upos_id, name in enumerate(UPOS_TAGS, 1)}
UPOS_IDS["CONJ"] = UPOS_IDS["CCONJ"]  # its name in version 1 of Universal Dependencies


def hash_pos(name: str) -> int:
    """Return the value of the `pos` feature for a part of speech."""
    return hash_string(name) & ~UPOS_ID_MASK | UPOS_IDS.get(name, 0)
