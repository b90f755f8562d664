"""The findings in words. Each sentence is derived from the numbers."""
