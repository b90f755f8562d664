"""How the time and memory of sas_plus and sas_fast grow, up to the dissertation's size.

    python benchmarks/growth.py

It adds what is missing to results/growth.csv. The generated data and the measure, which is CPU time
on one thread to fit and to answer a ninth as many rows, are those of selector_speed.py.
"""

from pathlib import Path

from matrices import collect
from selector_speed import TRAIN, alone

RESULTS = Path(__file__).parent / "results/growth.csv"
DIVISORS = (1000, 100, 10, 1)


def measure(method: str, rows: int) -> list[dict]:
    figures = alone(method, TRAIN // rows)
    return [{"seconds": figures.seconds, "gib": figures.gib, "winners_found": figures.found}]


if __name__ == "__main__":
    cases = [
        {"method": method, "rows": TRAIN // divisor}
        for divisor in DIVISORS
        for method in ("sas_plus", "sas_fast")
    ]
    print(collect(RESULTS, cases, measure).to_string(index=False))
