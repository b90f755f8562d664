"""Tests and intervals on plain arrays. Nothing here knows a run folder."""
