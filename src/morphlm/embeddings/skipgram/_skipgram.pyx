# cython: boundscheck=False, wraparound=False
"""Bindings of src/core/embeddings."""

from libc.stdint cimport int32_t, int64_t, uint64_t

cdef extern from "core/embeddings/skipgram.h" namespace "morphlm" nogil:
    const size_t kNegatives, kMaxReach, kRowStep

    cdef struct Table:
        float* values
        const float* rates

    cdef struct SkipGram:
        const int32_t* tokens
        const int32_t* row_of
        const float* keep_rates
        const int32_t* noise
        size_t noise_size, width, reach
        Table words, contexts
        bint normalise

    void c_learn "morphlm::learn"(SkipGram&, const int64_t*, size_t, float, uint64_t) except +

NEGATIVES, MAX_WINDOW, ROW_STEP = kNegatives, kMaxReach, kRowStep


cdef Table table_of(float[:, ::1] values, const float[::1] rates):
    return Table(&values[0, 0], &rates[0])


def learn(model, const int64_t[:, ::1] sentences, float decay, uint64_t seed):
    cdef const int32_t[::1] tokens = model.tokens, row_of = model.row_of, noise = model.noise
    cdef const float[::1] keep_rates = model.keep_rates
    cdef SkipGram core = SkipGram(
        &tokens[0], &row_of[0], &keep_rates[0], &noise[0], len(noise), model.words.shape[1], model.window,
        table_of(model.words, model.word_rates), table_of(model.contexts, model.context_rates), model.normalise,
    )
    with nogil:
        c_learn(core, &sentences[0, 0], sentences.shape[0], decay, seed)
