"""Reads of far storage overlap, and still come in order."""

import threading
import time

import pytest

from iadet.images.overlap import SLOW_IN_A_ROW, overlapping


def test_slow_reads_overlap_and_keep_their_order_and_their_first_fault():
    together, results = threading.Barrier(2, timeout=30), []

    def read(number):
        time.sleep(0.003)
        if number in (SLOW_IN_A_ROW, SLOW_IN_A_ROW + 1):
            together.wait()
        if number >= 150:
            raise ValueError(number)
        return -number

    with pytest.raises(ValueError, match="150"):
        results.extend(overlapping(read, range(200)))
    assert results == [-number for number in range(150)]
