"""Segmenter input and output in Arrow's memory layout, so that no Python string is created."""

import cython
from cython.cimports.kugiri.pipeline.segmenter.spans import WordSpans
from cython.cimports.kugiri.util.buffers import get_buffer_pointer, resize_block
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy


class Utf8Batch:
    """An Arrow string array as input, and a list-of-strings array as output.

    Args:
        offsets: int32 [row_count + 1]. The offset of each row in `data`.
        data: The rows, in UTF-8.
        allocate: A function that returns a writable buffer of the given size in bytes.

    Attributes:
        output_buffers: The index of each row's first word (int32 [row_count + 1]), the byte offset of each word
            (int32 [word_count + 1]), and the bytes of the words [output_size]. The last two are over-allocated.
    """

    def __init__(self, offsets: memoryview, data: memoryview, allocate: object) -> None:
        self.input_buffers = offsets, data
        self.row_count = offsets.nbytes // 4 - 1
        self.row_offsets = cython.cast(cython.p_int, get_buffer_pointer(offsets, 4 * (max(self.row_count, 0) + 1)))
        self.data = cython.cast(cython.p_uchar, get_buffer_pointer(data, data.nbytes))
        max_row_size: cython.Py_ssize_t = 0
        row: cython.Py_ssize_t
        for row in range(self.row_count):
            if self.row_offsets[row + 1] < self.row_offsets[row]:
                raise ValueError(f"offsets are out of order at row {row}")
            max_row_size = max(max_row_size, self.row_offsets[row + 1] - self.row_offsets[row])
        if self.row_offsets[0] < 0 or self.row_offsets[self.row_count] > data.nbytes:
            raise ValueError(f"offsets point outside the {data.nbytes} bytes of data")

        size: cython.Py_ssize_t = self.row_offsets[self.row_count] - self.row_offsets[0]
        buffer_sizes = (4 * (self.row_count + 1), 4 * (size + 1), size)
        self.output_buffers = [allocate(buffer_size) for buffer_size in buffer_sizes]  # type: ignore[operator]
        self.list_offsets = cython.cast(cython.p_int, get_buffer_pointer(self.output_buffers[0], buffer_sizes[0]))
        self.word_offsets = cython.cast(cython.p_int, get_buffer_pointer(self.output_buffers[1], buffer_sizes[1]))
        if size:
            self.output = cython.cast(cython.p_uchar, get_buffer_pointer(self.output_buffers[2], size))
        self.list_offsets[0] = 0
        self.word_offsets[0] = 0
        # One allocation holds both arrays.
        self.code_points = cython.cast(cython.p_uint, resize_block(cython.NULL, 8 * (max_row_size + 1)))
        self.byte_offsets = cython.cast(cython.p_int, self.code_points + max_row_size + 1)

    def __dealloc__(self) -> None:
        free(self.code_points)

    def decode_row(self, row: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Fill `code_points` and `byte_offsets`, and return the row's length. An invalid byte decodes to U+FFFD."""
        data: cython.p_uchar = self.data
        code_points: cython.p_uint = self.code_points
        byte_offsets: cython.p_int = self.byte_offsets
        i: cython.Py_ssize_t = self.row_offsets[row]
        end: cython.Py_ssize_t = self.row_offsets[row + 1]
        length: cython.Py_ssize_t = 0
        while i < end:
            value: cython.uint = data[i]
            byte_offsets[length] = i
            if value >> 4 == 0b1110 and i + 2 < end:
                value = (value & 15) << 12 | (data[i + 1] & 63) << 6 | data[i + 2] & 63
                i += 2
            elif value >> 5 == 0b110 and i + 1 < end:
                value = (value & 31) << 6 | data[i + 1] & 63
                i += 1
            elif value >= 0xF0 and i + 3 < end:
                value = (value & 7) << 18 | (data[i + 1] & 63) << 12 | (data[i + 2] & 63) << 6 | data[i + 3] & 63
                value = min(value, 0x10FFFF)
                i += 3
            elif value >= 0x80:
                value = 0xFFFD
            code_points[length] = value
            i += 1
            length += 1
        byte_offsets[length] = end
        return length

    def append_words(self, row: cython.Py_ssize_t, spans: WordSpans) -> cython.void:
        """Append the words of the row that was decoded last. Each run of adjacent words is copied in one call."""
        word_offsets: cython.p_int = self.word_offsets + self.list_offsets[row]
        run_start: cython.int = self.row_offsets[row]
        run_end: cython.int = run_start
        output_offset: cython.int = word_offsets[0]
        i: cython.Py_ssize_t
        for i in range(spans.count):
            word_start: cython.int = self.byte_offsets[spans.offsets[2 * i]]
            if word_start != run_end:
                memcpy(self.output + output_offset, self.data + run_start, run_end - run_start)
                output_offset += run_end - run_start
                run_start = word_start
            run_end = self.byte_offsets[spans.offsets[2 * i + 1]]
            word_offsets[i + 1] = output_offset + run_end - run_start
        if run_end > run_start:
            memcpy(self.output + output_offset, self.data + run_start, run_end - run_start)
        self.list_offsets[row + 1] = self.list_offsets[row] + spans.count
        self.word_count = self.list_offsets[row + 1]
        self.output_size = word_offsets[spans.count]
