"""The learners that the `modern` portfolio adds: RealMLP, TabM and XGBoost.

They come from their makers' packages, which the extra `modern` installs. Each imports its package
only when it is used.
"""
