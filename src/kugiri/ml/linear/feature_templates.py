"""Feature templates: conjunctions of atomic features, each hashed to one 32-bit value."""

from collections.abc import Sequence

import cython
from cython.cimports.kugiri.ml.linear.weight_table import MAX_FEATURES
from cython.cimports.kugiri.util.hashing import HASH_MULTIPLIER

from kugiri.util import hashing

# The maximum number of atomic features in one template. The .pxd file and `compute_hashes` are written for it.
MAX_ARITY = 4
# Odd multipliers for the features after the first. Stored models depend on them.
SECOND_MULTIPLIER = cython.declare(cython.ulonglong, 0xC2B2AE3D27D4EB4F)
THIRD_MULTIPLIER = cython.declare(cython.ulonglong, 0xD6E8FEB86659FD93)
FOURTH_MULTIPLIER = cython.declare(cython.ulonglong, 0xA0761D6478BD642F)


class FeatureTemplates:
    """Compiled templates. A *context* is a uint32 array with a value for each of `feature_names`, followed by a 0.

    Each of `texts` is "bias", or up to `MAX_ARITY` feature names joined by "+". A text is stored in model files and
    seeds its template's hash, so renaming a feature invalidates trained models.
    """

    def __init__(self, texts: Sequence[str], feature_names: Sequence[str]) -> None:
        if not 0 < len(texts) <= MAX_FEATURES:
            raise ValueError(f"there are {len(texts)} templates; expected 1 to {MAX_FEATURES}")
        self.texts = list(texts)
        self.template_count = len(texts)
        self.feature_count = len(feature_names)
        index_by_name = {name: index for index, name in enumerate(feature_names)}
        for template, text in enumerate(texts):
            indices = [] if text == "bias" else [index_by_name[name] for name in text.split("+")]
            if len(indices) > MAX_ARITY:
                raise ValueError(f"the template {text} has {len(indices)} features; expected at most {MAX_ARITY}")
            # Unused slots read the 0 at the end of the context.
            self.feature_indices[template] = indices + [len(feature_names)] * (MAX_ARITY - len(indices))
            self.seeds[template] = hashing.hash_string(text) << 32

    def compute_hashes(self, context: cython.p_const_uint, hashes: cython.p_uint) -> cython.void:
        """Write `template_count` feature hashes, from a `context` of `feature_count + 1` values."""
        template: cython.Py_ssize_t
        for template in range(self.template_count):
            indices: cython.p_ushort = self.feature_indices[template]
            total: cython.ulonglong = (
                context[indices[0]] * HASH_MULTIPLIER
                + context[indices[1]] * SECOND_MULTIPLIER
                + context[indices[2]] * THIRD_MULTIPLIER
                + context[indices[3]] * FOURTH_MULTIPLIER
            )
            hashes[template] = (total + self.seeds[template]) >> 32
