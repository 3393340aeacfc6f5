"""Sorts lists of many sizes, with Python's own sort and with libc's qsort."""
import ctypes
import random

WORD = 16

libc = ctypes.CDLL(None)
random.seed(1)
for _ in range(300):
    n = int(2 ** random.uniform(6, 14))
    [random.random() for _ in range(n)].sort()
    libc.qsort(ctypes.create_string_buffer(random.randbytes(WORD * n)), n, WORD, libc.strcmp)
