"""Hand a finished run to others: upload it to OpenML, or export it in their formats."""
