"""Slow storage, simulated: each open, stat, listing and read under one folder waits for a trip, and bytes for the line.

Nothing is cached. Trips overlap, and the line is shared. As a program, this is `iadet COMMAND FOLDER ...` on it.
"""

import io
import os
import shutil
import sys
import threading
import time

TRIP_SECONDS, BYTES_A_SECOND = 0.005, 50e6


def slow_down(folder):
    line, prefix, stat, copyfile = threading.Lock(), str(folder), os.stat, shutil.copyfile

    def wait(path, size=0):
        if str(path).startswith(prefix):
            time.sleep(TRIP_SECONDS)
            if size:
                with line:
                    time.sleep(size / BYTES_A_SECOND)
        return size

    class File(io.FileIO):
        def readinto(self, buffer):
            return wait(self.name, super().readinto(buffer))

        def readall(self):
            wait(self.name, len(data := super().readall()))
            return data

    def slow_stat(path, **options):
        wait(path)
        return stat(path, **options)

    def slow_copy(source, target, **options):
        wait(source, stat(source).st_size)
        return copyfile(source, target, **options)

    io.FileIO, os.stat, shutil.copyfile = File, slow_stat, slow_copy
    sys.addaudithook(lambda event, details: event in ("open", "os.scandir") and wait(details[0]))


if __name__ == "__main__":
    from iadet.__main__ import main

    slow_down(sys.argv[2])
    main()
