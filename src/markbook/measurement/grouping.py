"""Bringing equal keys together. On a large log these steps are most of the work.

Sorting plain integers is several times quicker than an argsort or a hash table, so each row's position is
packed into the low bits of its key, and read back after the sort.
"""

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.int64]


def number_hashes(hashes: NDArray[np.uint64]) -> Positions:
    """A number from 0 for each distinct hash."""
    low = np.uint64((1 << len(hashes).bit_length()) - 1)
    packed = hashes & ~low | np.arange(len(hashes), dtype=np.uint64)
    packed.sort()
    order = (packed & low).view(np.int64)
    in_order = hashes[order]
    if (in_order[1:] < in_order[:-1]).any():  # two hashes differ only in the bits that were overwritten
        return np.unique(hashes, return_inverse=True)[1]
    numbers = np.zeros(len(hashes), np.int64)
    numbers[order[1:]] = np.cumsum(in_order[1:] != in_order[:-1])
    return numbers


def repeated_rows(keys: Positions) -> Positions:
    """The positions of the keys that occur more than once, by key and then position. No key is negative."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits < 64:
        packed = keys << bits | np.arange(len(keys))
        packed.sort()
        order, in_order = packed & ((1 << bits) - 1), packed >> bits
    else:
        order = np.argsort(keys, kind="stable")
        in_order = keys[order]
    repeated = np.zeros(len(keys), bool)
    repeated[1:] = in_order[1:] == in_order[:-1]
    repeated[:-1] |= repeated[1:]
    return order[repeated]
