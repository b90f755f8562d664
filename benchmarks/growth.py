"""How the Siamese selectors' time and memory grow, below the sizes of selector_speed.py.

    python benchmarks/growth.py > benchmarks/results/growth.txt

It uses the same generated data and the same measure: CPU time on one thread.
"""

from itertools import pairwise

from selector_speed import TRAIN, alone

DIVISORS = (1000, 100, 10)


def main() -> None:
    for name in ("sas", "sas_plus"):
        sizes = [(TRAIN // divisor, alone(name, divisor)) for divisor in DIVISORS]
        for (few, small), (many, large) in pairwise(sizes):
            print(
                f"{name}, {few:,} to {many:,} rows: {small.seconds:.1f} to {large.seconds:.1f} s = "
                f"{large.seconds / small.seconds:.1f} x the time, "
                f"{large.gib / small.gib:.1f} x the memory"
            )


if __name__ == "__main__":
    main()
