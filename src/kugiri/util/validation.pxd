cpdef str ensure_str(object text)
