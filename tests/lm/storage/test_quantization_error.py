import numpy as np
from support.synthetic_corpus import generate_corpus

import kugiri
from kugiri.lm.scorer import SentenceScorer
from kugiri.lm.storage.quantized_table import QuantizedNgramTable, quantize_ngrams


def test_quantized_scores_are_close_to_exact_scores():
    sentences = [doc.words for doc in generate_corpus(400)]
    exact = kugiri.lm.train(sentences[:300], order=4, warn=lambda message: None)
    unigrams, buckets = quantize_ngrams(exact.iter_ngram_entries())
    table = QuantizedNgramTable(len(unigrams), unigrams.ravel().data, buckets.data, 4)
    quantized = SentenceScorer(exact.vocabulary, table)
    errors = [abs(quantized.score(words) - exact.score(words)) / (len(words) + 1) for words in sentences]
    # The few n-grams that overflow their bucket are dropped, which raises the mean.
    assert np.median(errors) < 0.01
    assert np.mean(errors) < 0.03
