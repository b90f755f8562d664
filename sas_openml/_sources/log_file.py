"""The former names of `rows_file`, until their callers have moved."""

from functools import partial

from sas_openml._sources.logs.log import Log
from sas_openml._sources.rows_file import rows_from_parquet, rows_to_parquet

log_to_parquet = rows_to_parquet
log_from_parquet = partial(rows_from_parquet, Log)
