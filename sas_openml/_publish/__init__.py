"""Hand a finished run to others: upload it to OpenML, or export it in their formats."""

from sas_openml._publish.exporting import export

__all__ = ["export"]
