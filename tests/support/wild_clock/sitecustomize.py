"""With this folder on the path, every stopwatch of Python jumps ahead at random."""

import random
import time


def _jumping(clock):
    ahead = 0.0

    def read():
        nonlocal ahead
        ahead += random.SystemRandom().random() ** 4
        return clock() + ahead

    return read


for _name in ("process_time", "perf_counter", "thread_time"):
    setattr(time, _name, _jumping(getattr(time, _name)))
