"""A slow reference implementation of hashed linear scoring, and random inputs for the kernels that use it."""

import random
from types import SimpleNamespace

import numpy as np

from kugiri import Doc
from kugiri.ml.linear.feature_templates import FeatureTemplates
from kugiri.ml.linear.weight_table import PADDING_BYTES, ZERO_POINT, HashedWeightTable
from kugiri.pipeline.features.feature_names import TOKEN_FEATURE_NAMES
from kugiri.pipeline.features.lexeme_table import LexemeTable, get_feature_column
from kugiri.util.hashing import hash_string

TABLE_SIZE = 1 << 10
WEIGHT_SCALE = 1 / 64
MULTIPLIERS = 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 0xA0761D6478BD642F
WINDOW_TEMPLATES = ["bias", "word0", "word-1+word0", "last1+shape0+length0+word2"]
EMPTY_LEXEME_TABLE = LexemeTable.create_empty({})


def create_random_model(seed, template_texts, feature_names):
    weights = np.random.default_rng(seed).integers(0, 256, TABLE_SIZE + PADDING_BYTES, np.uint8)
    templates = FeatureTemplates(template_texts, feature_names)
    return SimpleNamespace(weights=weights, templates=templates, table=HashedWeightTable(weights.data, WEIGHT_SCALE))


def create_random_features(seed, token_count):
    doc = Doc.from_words(random.Random(seed).choices(["山", "川上", "ab", "12", "カメ"], k=token_count))
    return EMPTY_LEXEME_TABLE.create_extractor().extract_features(doc.text, doc.token_offset_bytes)


def get_window_context(features, token):
    context = {}
    for name in TOKEN_FEATURE_NAMES:
        column = get_feature_column(features, name).tolist()
        for offset in range(-2, 3):
            context[f"{name}{offset}"] = column[token + offset] if 0 <= token + offset < len(column) else 0
    return context


def compute_scores(model, context, label_count):
    scores = np.zeros(label_count)
    for text in model.templates.texts:
        values = [context[name] for name in text.split("+") if name != "bias"]
        total = sum(value * multiplier for value, multiplier in zip(values, MULTIPLIERS, strict=False))
        start = ((total >> 32) + hash_string(text)) % TABLE_SIZE
        scores += model.weights[start : start + label_count].astype(int) - ZERO_POINT
    return scores * WEIGHT_SCALE


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum()
