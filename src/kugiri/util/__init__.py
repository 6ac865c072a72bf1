"""Language-independent infrastructure: files, buffers, threads and optional imports."""
