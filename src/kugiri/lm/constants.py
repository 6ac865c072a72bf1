"""Token ids, names and limits that all language models share."""

# The first three words of every vocabulary, and their ids.
SPECIAL_TOKENS = ("<unk>", "<s>", "</s>")
UNKNOWN = 0
BEGIN = 1
END = 2
# In a sequence of ids, it resets the context. In a hash table, it marks an empty slot.
NO_TOKEN = 0xFFFFFFFF
# The log10 of a probability of zero, by the convention of ARPA files.
LOG_ZERO = -99.0

# The token types, which the public API and the model file call "unit".
UNITS = ("word", "character", "id", "reading")
DEFAULT_UNIT = "word"

# The values of "kind" in a model file.
BACK_OFF = "back-off"
MULTI_CLASS = "multi-class"
COMPOSITE = "composite"
MIXTURE = "mixture"
MODEL_KINDS = (BACK_OFF, MULTI_CLASS, COMPOSITE, MIXTURE)

# The maximum n-gram length. probing_table.pxd declares the same value as MAX_TABLE_COUNT.
MAX_ORDER = 32
# The maximum number of models in a mixture that is interpolated at query time.
MAX_MIXTURE_MEMBERS = 32
