"""Find the packages, and add the folders of data that lie outside the package in a checkout."""

from setuptools import find_packages, setup

DATA_FOLDERS = {
    "sas_openml._configspaces": "configspaces",
    "sas_openml._experiments": "benchmarks/experiments",
    "sas_openml._lab12": "benchmarks/results/lab12",
    "sas_openml._r24": "benchmarks/results/r24",
}

setup(
    packages=[*find_packages(include=["sas_openml*"]), *DATA_FOLDERS],
    package_dir={"sas_openml": "sas_openml", **DATA_FOLDERS},
)
