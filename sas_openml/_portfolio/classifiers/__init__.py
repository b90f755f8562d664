"""The learners of both portfolios, for classes. All fit log loss, whatever the run judges by."""
