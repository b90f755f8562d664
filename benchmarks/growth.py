"""How the Siamese selectors' time and memory grow, below the sizes of selector_speed.py.

    python benchmarks/growth.py [SELECTOR ...] > benchmarks/results/growth.txt

It uses the same generated data and the same measure: CPU time on one thread.
"""

import sys
from itertools import pairwise, product

from selector_speed import TRAIN, alone

# Each is a tenth of the next. The second run of sizes spans the start of sas_plus's second cycle.
DIVISORS = ((1000, 100, 10), (400, 40))


def main() -> None:
    for name, divisors in product(sys.argv[1:] or ("sas", "sas_plus"), DIVISORS):
        sizes = [(TRAIN // divisor, alone(name, divisor)) for divisor in divisors]
        for (few, small), (many, large) in pairwise(sizes):
            print(
                f"{name}, {few:,} to {many:,} rows: {small.seconds:.1f} to {large.seconds:.1f} s = "
                f"{large.seconds / small.seconds:.1f} x the time, "
                f"{large.gib / small.gib:.1f} x the memory",
                flush=True,
            )


if __name__ == "__main__":
    main()
