"""The page, the paper and the sentences that describe how a study was made."""
