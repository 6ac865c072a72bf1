from kugiri.lm.storage.probing_table cimport SCORE_BLOCK_SIZE

cdef enum:
    # The maximum number of language models that score a hypothesis.
    MAX_MODELS = 2
    ID_BUFFER_SIZE = MAX_MODELS * SCORE_BLOCK_SIZE

cdef struct PackedCandidate:
    double weight
    # Appending the candidate changes a hypothesis's text hash h to h * hash_factor + text_hash.
    unsigned long long text_hash, hash_factor
    # For each model, the candidate's range in CandidateList.ids.
    int id_offset[MAX_MODELS]
    int id_count[MAX_MODELS]

cdef struct BeamHypothesis:
    double score
    unsigned long long text_hash, state_hash
    Py_ssize_t backpointer  # -1 in the initial hypothesis
    int edge_index, candidate_index
    int state_length[MAX_MODELS]

# A new hypothesis whose language model scores are pending.
cdef struct Expansion:
    BeamHypothesis hypothesis
    Py_ssize_t position
    # For each model, the range of the new ids in BeamSearch.pending_ids.
    int id_start[MAX_MODELS]
    int id_end[MAX_MODELS]
