"""Logs of what algorithms scored or cost on instances: long, wide, or as a tool wrote them."""
