"""Where and how torch trains."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from sas_openml._core.errors import InputError, describe


def resolve_device(name: str) -> torch.device:
    """Return the named device; "auto" is a CUDA GPU if there is one."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except Exception as error:
        raise InputError(f"Cannot use device={name!r} ({describe(error)}). Try 'auto'.") from error


@contextmanager
def small_network_mode() -> Iterator[None]:
    """Use one thread, for the same bits on any number of cores, and flush slow denormals."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
