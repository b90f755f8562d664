"""What a job needs to know of the GPU, inside a worker that has loaded torch."""

import os
import sys

WORKER_NUMBER = "SAS_OPENML_WORKER"
"""The environment variable in which a job finds its worker's number."""
_OUT_OF_MEMORY = ("out of memory", "_ALLOC_FAILED")


def own_card() -> str | None:
    """Return the name of this worker's card, or None if it has none. Workers take them in turn."""
    cuda = sys.modules["torch"].cuda
    if not cuda.is_available():
        return None
    return f"cuda:{int(os.environ[WORKER_NUMBER]) % cuda.device_count()}"


def is_out_of_gpu_memory(error: BaseException) -> bool:
    """Say whether an error of torch's means that the card is full.

    Only torch's own allocator has a class for this. What the driver, cuBLAS and cuDNN report comes
    as a plain `RuntimeError`, so their words are all there is to go by.
    """
    return any(words in str(error) for words in _OUT_OF_MEMORY)
