cimport cython
from cython cimport floating
from libc.math cimport sqrt, sqrtf
from kugiri.ml.linear.weight_table cimport MAX_FEATURES

# The AdaGrad rule, for every optimizer: add `squared_gradient` to `accumulator`, and divide `step` by its square root.
cdef inline floating scale_adagrad_step(floating step, floating squared_gradient, floating* accumulator) noexcept nogil:
    accumulator[0] += squared_gradient
    if floating is float:
        return step / sqrtf(accumulator[0])
    else:
        return step / sqrt(accumulator[0])

# One step of gradient ascent on a weight that has a dedicated accumulator.
cdef inline void apply_adagrad_update(
    floating* weight, floating* accumulator, floating gradient, floating learning_rate
) noexcept nogil:
    weight[0] += scale_adagrad_step(learning_rate * gradient, gradient * gradient, accumulator)

@cython.final
cdef class AdaGradOptimizer:
    cdef object buffers
    cdef float* weights
    cdef float* accumulators
    cdef unsigned int mask
    cdef float learning_rate, dropout
    cdef unsigned long long random_state
    cdef int active_count
    cdef int active_features[MAX_FEATURES]

    cdef void sample_dropout_mask(self, int count) noexcept nogil
    cdef void compute_scores(self, const unsigned int* hashes, int label_count, float* scores) noexcept nogil
    cdef void apply_gradient(self, const unsigned int* hashes, int label, float gradient) noexcept nogil
    cdef int update_multiclass(
        self, const unsigned int* hashes, int count, int label_count, const unsigned char* gold_mask,
        float sample_weight
    ) noexcept nogil
    cdef void update_ranking(
        self, const unsigned int* hashes, int count, int candidate_count, const unsigned char* gold_mask,
        float sample_weight
    ) noexcept nogil
