"""The selectors that a Siamese one has to beat."""
