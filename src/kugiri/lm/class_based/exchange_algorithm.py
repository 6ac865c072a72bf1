"""The exchange algorithm: each word in turn moves to the class that maximizes the class bigram likelihood."""

import cython
from cython.cimports.kugiri.util.buffers import get_buffer_pointer
from cython.cimports.libc.math import log

# n log n is precomputed for n below this.
LOOKUP_TABLE_SIZE = cython.declare(cython.uint, 1 << 16)


@cython.cclass
class ExchangeOptimizer:
    """Maximizes Σ f(N(context, class)) − Σ f(N(class)), where f(n) = n log n.

    Args:
        pair_counts: N(context, class) as uint32, of shape [contexts, classes]. It is updated in place.
        unit_gains: A float32 scratch array of the same shape. It caches f(N + 1) − f(N), so that the gains for a
            context that a word has once, which is the most common case, are one row addition.
        class_count: The number of classes.
    """

    buffers: list[object]  # Keeps the memory behind the pointers alive.
    class_count: cython.Py_ssize_t
    pair_counts: cython.p_uint
    unit_gains: cython.p_float
    n_log_n_table: cython.p_double
    class_totals: cython.p_ulonglong  # [classes]
    gains: cython.p_float  # [classes]: the change in the objective if the current word joins each class

    def __init__(self, pair_counts: memoryview, unit_gains: memoryview, class_count: int) -> None:
        self.class_count = class_count
        pair_count: cython.Py_ssize_t = pair_counts.nbytes // 4 // class_count * class_count
        table = bytearray(8 * LOOKUP_TABLE_SIZE)
        totals = bytearray(8 * class_count)
        gains = bytearray(4 * class_count)
        self.buffers = [pair_counts, unit_gains, table, totals, gains]
        self.pair_counts = cython.cast(cython.p_uint, get_buffer_pointer(pair_counts, 4 * pair_count))
        self.unit_gains = cython.cast(cython.p_float, get_buffer_pointer(unit_gains, 4 * pair_count))
        self.n_log_n_table = cython.cast(cython.p_double, get_buffer_pointer(table, 8 * LOOKUP_TABLE_SIZE))
        self.class_totals = cython.cast(cython.p_ulonglong, get_buffer_pointer(totals, 8 * self.class_count))
        self.gains = cython.cast(cython.p_float, get_buffer_pointer(gains, 4 * self.class_count))
        i: cython.Py_ssize_t
        for i in range(2, LOOKUP_TABLE_SIZE):
            self.n_log_n_table[i] = i * log(i)
        for i in range(pair_count):
            self.add_count(i, 0)
            self.class_totals[i % self.class_count] += self.pair_counts[i]

    @cython.cfunc
    @cython.final
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def n_log_n(self, count: cython.ulonglong) -> cython.double:
        return self.n_log_n_table[count] if count < LOOKUP_TABLE_SIZE else count * log(count)

    @cython.cfunc
    @cython.final
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_count(self, pair_index: cython.Py_ssize_t, delta: cython.uint) -> cython.void:
        """Add `delta` to one pair count, modulo 2 ** 32 so that a negated `delta` subtracts."""
        self.pair_counts[pair_index] += delta
        count: cython.ulonglong = self.pair_counts[pair_index]
        self.unit_gains[pair_index] = self.n_log_n(count + 1) - self.n_log_n(count)

    def reassign_words(
        self, row_offsets: memoryview, contexts: memoryview, counts: memoryview, word_classes: memoryview
    ) -> int:
        """Move each word to its best class, leaving no class empty, and return the number of words that moved.

        `row_offsets`, `contexts` and `counts` are a CSR matrix of shape [words, contexts]. `word_classes` is updated
        in place. All are uint32.
        """
        word_count: cython.Py_ssize_t = word_classes.nbytes // 4
        assignments = cython.cast(cython.p_uint, get_buffer_pointer(word_classes, 4 * word_count))
        offsets = cython.cast(cython.p_uint, get_buffer_pointer(row_offsets, 4 * word_count + 4))
        entry_count: cython.Py_ssize_t = offsets[word_count]
        context_ids = cython.cast(cython.p_uint, get_buffer_pointer(contexts, 4 * entry_count))
        context_counts = cython.cast(cython.p_uint, get_buffer_pointer(counts, 4 * entry_count))
        class_count: cython.Py_ssize_t = self.class_count
        gains: cython.p_float = self.gains
        moved_count: cython.Py_ssize_t = 0
        word: cython.Py_ssize_t
        j: cython.Py_ssize_t
        k: cython.Py_ssize_t
        with cython.nogil:
            for word in range(word_count):
                word_total: cython.ulonglong = 0
                for j in range(offsets[word], offsets[word + 1]):
                    word_total += context_counts[j]
                old_class: cython.Py_ssize_t = assignments[word]
                if word_total == self.class_totals[old_class]:
                    continue

                # Remove the word from its class.
                for j in range(offsets[word], offsets[word + 1]):
                    self.add_count(context_ids[j] * class_count + old_class, -context_counts[j])
                self.class_totals[old_class] -= word_total

                # Compute the gain of adding it to each class.
                for k in range(class_count):
                    gains[k] = self.n_log_n(self.class_totals[k]) - self.n_log_n(self.class_totals[k] + word_total)
                for j in range(offsets[word], offsets[word + 1]):
                    count: cython.ulonglong = context_counts[j]
                    gain_row: cython.p_float = self.unit_gains + context_ids[j] * class_count
                    count_row: cython.p_uint = self.pair_counts + context_ids[j] * class_count
                    if count == 1:
                        for k in range(class_count):
                            gains[k] += gain_row[k]
                    else:
                        for k in range(class_count):
                            gains[k] += self.n_log_n(count_row[k] + count) - self.n_log_n(count_row[k])

                # Add it to the best class.
                best_class: cython.Py_ssize_t = old_class
                for k in range(class_count):
                    if gains[k] > gains[best_class]:
                        best_class = k
                for j in range(offsets[word], offsets[word + 1]):
                    self.add_count(context_ids[j] * class_count + best_class, context_counts[j])
                self.class_totals[best_class] += word_total
                assignments[word] = best_class
                moved_count += best_class != old_class
        return moved_count
