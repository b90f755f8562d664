"""Time reading tables beside Parquet and pandas, and weigh the answer to oversized input.

    python benchmarks/table_speed.py > benchmarks/results/table_speed.txt

Times are processor seconds, the least of three tries.
"""

import bz2
import gzip
import lzma
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet

from sas_openml import Experiment
from sas_openml._sources import load

RANDOM = np.random.default_rng(0)
TOWNS = np.array(["Ulm", "Jena", "Kiel", "Bad Ems", "Köln"])
PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
NEW_ROWS = """
import sys, pandas
from sas_openml._config.table_source import TableSource
from sas_openml._estimator.predicting import ColumnTypes, read_new_rows
types = ColumnTypes.learn(pandas.read_csv(sys.argv[1], nrows=1000))
assert sum(len(rows) for rows, _ in read_new_rows(TableSource(path=sys.argv[1]), types)) >= 250_000
"""


def numbers(n_rows: int, n_columns: int) -> pd.DataFrame:
    values = RANDOM.normal(size=(n_rows, n_columns)).round(5)
    return pd.DataFrame(values).add_prefix("x").rename(columns={"x0": "y"})


def mixed(n_rows: int, n_columns: int) -> pd.DataFrame:
    """A fifth of the columns are labels, a tenth dates, and a fifth numbers with gaps."""
    frame = numbers(n_rows, n_columns)
    for at, name in enumerate(frame):
        if at % 5 == 1:
            frame[name] = RANDOM.choice(TOWNS, n_rows)
        elif at % 5 == 2:
            frame[name] = frame[name].mask(RANDOM.random(n_rows) < 0.1)
        elif at % 10 == 3:
            frame[name] = np.datetime64("2015-01-01") + RANDOM.integers(3000, size=n_rows)
    return frame


def command(code: str, *arguments: object) -> tuple[float, str]:
    before = os.times()
    run = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True)
    run.check_returncode()
    return sum(os.times()[2:4]) - sum(before[2:4]), (run.stderr + run.stdout).decode()


def fetch(path: Path, prelude: str = "pass") -> tuple[float, str]:
    source = [path] if path.suffix == ".yaml" else ["--table", path, "--target", "y"]
    return command(f"{prelude}; from sas_openml._cli import main; main()", "fetch", *source)


def in_process(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(what: str, ours: Callable[[], float], other: Callable[[], float]) -> None:
    mine, theirs = np.min([(ours(), other()) for _ in range(3)], axis=0)
    print(f"{what:<62}{mine:5.2f} s / {theirs:4.2f} s = {mine / theirs:.2f}", flush=True)


def wide(folder: Path, what: str, frame: pd.DataFrame, **options: str) -> None:
    text, stored = folder / "wide.csv", folder / "wide.parquet"
    frame.to_csv(text, index=False, **options)
    frame.to_parquet(stored)
    assert "rows: 500," in fetch(text)[1]
    title = f"500 x 500, {what}: fetch CSV / fetch Parquet"
    compare(title, lambda: fetch(text)[0], lambda: fetch(stored)[0])


def long(folder: Path, what: str, frame: pd.DataFrame) -> None:
    frame.to_csv(path := folder / "long.csv", index=False)
    experiment = Experiment(tables={"path": path, "target": "y"})
    compare(
        f"1,000,000 x 10, {what}: load / read_csv",
        lambda: in_process(lambda: list(load(experiment))),
        lambda: in_process(lambda: pd.read_csv(path)),
    )
    compare(
        "    the same as whole commands, with imports",
        lambda: fetch(path)[0],
        lambda: command("import sys, pandas; pandas.read_csv(sys.argv[1])", path)[0],
    )


def in_chunks(path: Path) -> None:
    """Show that new rows take as much memory in a long file as in a short one."""
    pd.read_csv(path, nrows=250_000).to_csv(short := path.with_stem("short"), index=False)
    peaks = [peak_mb(command(f"{PEAK}\n{NEW_ROWS}", file)[1]) for file in (path, short)]
    print(f"read_new_rows, 1,000,000 / 250,000 rows: {peaks[0]} MB / {peaks[1]} MB")


def peak_mb(output: str) -> int:
    return int(output.partition("VmHWM:")[2].split()[0]) // 1024


def oversized(folder: Path) -> Iterator[Path]:
    book = openpyxl.Workbook()
    for row in [["x", "y"], *numbers(300, 2).to_numpy().tolist()]:
        book.active.append(row)
    for corner in ("XFD1", "A1048576"):
        book.active[corner].font = openpyxl.styles.Font(bold=True)
    book.save(folder / "far_corners.xlsx")
    yield folder / "far_corners.xlsx"
    nests = (f"a{n}: &a{n} {'[' * 200}{f'*a{n - 1}' if n else 1}{']' * 200}\n" for n in range(12))
    attributes = "".join(f"@attribute x{n} numeric\n" for n in range(19_999))
    sparse = f"@relation r\n{attributes}@attribute y numeric\n@data\n" + "{0 1}\n" * 60_000
    for name, content in {
        "long_alias.yaml": f"server: &a {'x' * 400_000}\ntasks: [{'*a, ' * 20_000}]".encode(),
        "deep_aliases.yaml": "".join(nests).encode(),
        "sparse.arff": sparse.encode(),
        "many_rows.csv.gz": gzip.compress(b"x,y\n" + b"1,2\n" * 25_000_000),
    }.items():
        (folder / name).write_bytes(content)
        yield folder / name
    yield from vast_when_unpacked(folder)


def vast_when_unpacked(folder: Path) -> Iterator[Path]:
    """Write small files that each unpack to about 3 GB."""
    block = (b"1," + b"a" * 997 + b"\n") * 10_000
    for suffix, compress in {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}.items():
        path = folder / f"vast.csv.{suffix}"
        path.write_bytes(compress(b"y,x\n") + compress(block) * 300)
        yield path
    for name, member in {"vast.zip": "t.csv", "vast.xlsx": "xl/sharedStrings.xml"}.items():
        with (
            ZipFile(folder / name, "w", ZIP_DEFLATED) as archive,
            archive.open(member, "w", force_zip64=True) as file,
        ):
            file.writelines([block] * 300)
        yield folder / name

    text = pyarrow.DictionaryArray.from_arrays(np.zeros(100_000, "int32"), ["a" * 30_000])
    zeros = dict.fromkeys(["y", *map(str, range(39))], pyarrow.array(np.zeros(10**7)))
    for name, columns in {"one_text.parquet": {"y": text}, "zeros.parquet": zeros}.items():
        pyarrow.parquet.write_table(pyarrow.table(columns), folder / name, store_schema=False)
        yield folder / name

    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    for row in range(2, 25_000):
        book.active.cell(row, 1 if row > 2 else 16_384, 1)
    book.save(folder / "wide.xlsx")
    yield folder / "wide.xlsx"

    for name, lines in {
        "deep.jsonl": '{"y":' * 100_000 + "1" + "}" * 100_000,
        "own_keys.jsonl": "".join(f'{{"k{n}": 1}}\n' for n in range(19_000)),
    }.items():
        (folder / name).write_text(lines)
        yield folder / name


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        wide(folder, "numbers", numbers(500, 500))
        wide(folder, "decimal commas", numbers(500, 500), sep=";", decimal=",")
        wide(folder, "mixed", mixed(500, 500))
        long(folder, "numbers", numbers(10**6, 10))
        long(folder, "mixed", mixed(10**6, 10))
        in_chunks(folder / "long.csv")
        for path in oversized(folder):
            seconds, said = fetch(path, PEAK)
            answer = said.splitlines()[0].rpartition(": ")[2]
            print(f"fetch {path.name:<19}{seconds:4.1f} s {peak_mb(said):4} MB  {answer}")
    print(f"machine: {os.cpu_count()} cores, {platform.machine()}")


if __name__ == "__main__":
    main()
