"""Run folders, read as one study of one question."""
