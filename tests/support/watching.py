"""See what a router's selector is asked and what it answers, which a choice alone would hide."""

from unittest import mock


def features_and_scores(router, selector_class, rows):
    """Return the arguments and the result of `predict_scores` while `router` chooses for `rows`."""
    calls = []
    predict_scores = selector_class.predict_scores

    def watched(selector, X):
        scores = predict_scores(selector, X)
        calls.append((X, scores))
        return scores

    with mock.patch.object(selector_class, "predict_scores", watched):
        router.choose(rows)
    (call,) = calls
    return call
