cimport cython

@cython.final
cdef class SharedFeatures:
    cdef readonly object tokens
    cdef public object states

    cdef SharedFeatures copy_rows(self, Py_ssize_t start, Py_ssize_t end)

@cython.final
cdef class DocBatch:
    cdef readonly list docs
    cdef readonly object annotations
    cdef readonly SharedFeatures features
    cdef list _doc_starts, _sentence_starts

    cdef list split_column(self, str name, list values)

cdef SharedFeatures create_shared_features(object tokens)
cdef DocBatch create_batch(list docs, object annotations, SharedFeatures features)
cdef dict concatenate_annotations(list docs, list annotations_by_doc)
