"""The release's version. It stands alone, so that every layer can import it."""

__version__ = "0.2.0"
