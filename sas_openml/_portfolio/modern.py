"""RealMLP, TabM and XGBoost, from the packages of the `modern` extra."""

import os
import re
import warnings
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor, Sample
from sas_openml._portfolio.strong.base import CHUNK_ROWS, Rescaled, StrongLearner
from sas_openml._portfolio.strong.boosting import PATIENCE, Booster, rounded_pinball
from sas_openml._portfolio.strong.linear import NumericInputs


@dataclass(frozen=True, eq=False)
class _FittedNetwork:
    inputs: NumericInputs
    model: Any
    has_classes: bool
    threads: int

    def outputs(self, points: Floats) -> Any:
        """Return a tensor of shape (rows, members, outputs)."""
        raise NotImplementedError

    def predict(self, X: Floats) -> Floats:
        import torch

        with _torch_threads(self.threads), torch.no_grad():
            found = self.outputs(self.inputs(X))
        return np.asarray((found.softmax(2) if self.has_classes else found[..., 0]).mean(1).cpu())


class _FittedRealMlp(_FittedNetwork):
    def outputs(self, points: Floats) -> Any:
        """Its own `predict` first builds a trainer, which costs as much as 2,000 rows do."""
        network, rows = self.model.alg_interface_.model, pd.DataFrame(points)
        (batch,) = network.get_predict_dataloader(self.model.x_converter_.transform(rows))
        return network.predict_step(batch, 0).swapaxes(0, 1)

    @property
    def row_seconds(self) -> float:
        network = self.model.alg_interface_.model
        return self.inputs.row_seconds + 2 * prices.MULTIPLY * _n_weights(network)


class _FittedTabM(_FittedNetwork):
    def outputs(self, points: Floats) -> Any:
        rows = next(self.model.parameters()).new_tensor(points)
        numbers, marks = rows.tensor_split([len(self.inputs.numbers)], dim=1)
        return self.model(*(part if part.numel() else None for part in (numbers, marks.long())))

    @property
    def row_seconds(self) -> float:
        # Its members share their weights, but each does its own sums.
        products: int = self.model.k * _n_weights(self.model)
        return self.inputs.row_seconds + prices.MULTIPLY * products


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _n_weights(network: Any) -> int:
    return sum(weights.numel() for weights in network.parameters())


class _MakersNetwork(StrongLearner):
    """It trains on its `device`, and answers on the CPU."""

    @abstractmethod
    def train(self, train: Sample, check: Sample, **settings: Any) -> Predictor: ...

    def check(self, label: str) -> None:
        super().check(label)
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", str(self.chosen.get("device", "auto"))):
            raise InputError(
                f"the learner {label!r}: device must be auto, cpu, mps, cuda or cuda:N."
            )

    def fit_scaled(self, sample: Sample, **settings: Any) -> Predictor:
        import torch

        if settings["device"] == "auto":
            settings["device"] = "cuda" if torch.cuda.is_available() else "cpu"
        train, check = sample.stopping_split()
        with _torch_threads(sample.threads), torch.random.fork_rng([]), torch.enable_grad():
            torch.manual_seed(sample.seed)
            with warnings.catch_warnings(action="ignore"):
                return self.train(train, check, **settings)


class RealMlp(_MakersNetwork, name="realmlp"):
    """RealMLP with its tuned defaults (the `modern` extra)."""

    libraries = ("torch", "pytabkit", "pytorch_lightning")

    def train(self, train: Sample, check: Sample, **settings: Any) -> Predictor:
        from unittest.mock import patch

        from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

        if self.has_classes:  # its makers advise against smoothing labels for log loss
            kind = partial(RealMLP_TD_Classifier, val_metric_name="cross_entropy", use_ls=False)
        elif train.loss.objective is Objective.SQUARED:
            kind = partial(RealMLP_TD_Regressor)
        else:
            metric = f"pinball({train.loss.quantile})"
            kind = partial(RealMLP_TD_Regressor, train_metric_name=metric, val_metric_name=metric)
        settings["predict_batch_size"] = CHUNK_ROWS
        model = kind(random_state=train.seed % 2**31, n_threads=train.threads, **settings)
        inputs = NumericInputs.learn(train, 100)
        is_mark = np.arange(inputs(train.X[:1]).size) >= len(inputs.numbers)
        # Lightning would otherwise take a SLURM job's other tasks for parts of this fit.
        with patch.dict(os.environ, SLURM_JOB_NAME="interactive"):
            model.fit(inputs(train.X), train.y, inputs(check.X), check.y, cat_indicator=is_mark)
        model.to("cpu")
        return _FittedRealMlp(inputs, model, self.has_classes, train.threads)


class TabM(_MakersNetwork, name="tabm"):
    """TabM on piecewise-linear embeddings (the `modern` extra)."""

    libraries = ("torch", "tabm", "rtdl_num_embeddings")

    def train(self, train: Sample, check: Sample, **settings: Any) -> Predictor:
        import tabm
        import torch
        from rtdl_num_embeddings import PiecewiseLinearEmbeddings

        inputs, device = NumericInputs.learn(train, 100), settings["device"]
        X, y = inputs(train.X), torch.tensor(train.y).float().to(device)
        count, shares = len(inputs.numbers), np.linspace(0, 1, 49)
        edges = torch.tensor(np.quantile(X, shares, axis=0).T[:count]).float()
        bins = [row.unique() if row[0] < row[-1] else torch.tensor([-4.0, 4]) for row in edges]
        embed = partial(PiecewiseLinearEmbeddings, d_embedding=16, activation=False, version="B")
        model = tabm.TabM.make(
            n_num_features=count,
            cat_cardinalities=[2] * (X.shape[1] - count),
            d_out=max(train.n_classes, check.n_classes) if self.has_classes else 1,
            num_embeddings=embed(bins) if count else None,
            d_block=settings["width"],
            k=settings["members"],
        ).to(device)
        fitted = _FittedTabM(inputs, model, self.has_classes, train.threads)
        rate, decay = settings["learning_rate"], settings["weight_decay"]
        optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=decay, fused=True)
        least, best_epoch, best = np.inf, 0, deepcopy(model.state_dict())
        for epoch in range(settings["most_epochs"]):
            model.train()
            for rows in torch.split(torch.randperm(len(y)), min(1024, max(32, len(y) // 64))):
                optimiser.zero_grad()
                _members_loss(fitted.outputs(X[rows.numpy()]), y[rows], train).mean().backward()
                optimiser.step()
            model.eval()
            if (misfit := check.misfit(Rescaled(fitted).predict(check.X))) < least:
                least, best_epoch, best = misfit, epoch, deepcopy(model.state_dict())
            elif epoch - best_epoch >= settings["patience"]:
                break
        model.load_state_dict(best)
        model.cpu().zero_grad()
        return fitted


def _members_loss(found: Any, y: Any, sample: Sample) -> Any:
    if sample.loss.is_for_classes:
        return -found.log_softmax(2).take_along_dim(y.long()[:, None, None], 2)
    errors = found - y[:, None, None]
    if sample.loss.objective is Objective.SQUARED:
        return errors**2
    return errors * ((errors > 0).float() - sample.loss.quantile)


@dataclass(frozen=True)
class _XgBoostTrees:
    booster: Any
    rounds: int

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.booster.inplace_predict(X, iteration_range=(0, self.rounds)))

    def cut(self, rounds: int) -> Self:
        return replace(self, rounds=min(rounds, self.booster.num_boosted_rounds()))

    @property
    def row_seconds(self) -> float:
        return prices.of_xgboost(self.booster)


class XgBoost(Booster, name="xgboost"):
    """XGBoost on the loss, stopped early (the `modern` extra)."""

    libraries = ("xgboost",)

    def boost(self, sample: Sample, check: Sample | None, **settings: Any) -> _XgBoostTrees:
        import xgboost

        params = {
            "learning_rate": settings["learning_rate"],
            "max_depth": settings["depth"],
            "colsample_bynode": settings["feature_share"],
            "subsample": settings["row_share"],
            "seed": sample.seed,
            "nthread": sample.threads,
        }
        loss, rounded = sample.loss, None
        if self.has_classes:
            params |= {"objective": "multi:softprob", "num_class": sample.n_classes}
        elif loss.objective is not Objective.SQUARED:
            rounded = partial(rounded_pinball, loss.quantile, sample.kink_share)
            params |= {"base_score": loss.best_constant(sample.y), "eval_metric": "quantile"}
            params |= {"quantile_alpha": loss.quantile}
        types = ["c" if at in sample.categorical else "q" for at in range(sample.X.shape[1])]
        options: Any = {"feature_types": types, "nthread": sample.threads}
        booster = xgboost.train(
            params,
            xgboost.DMatrix(sample.X, sample.y, **options),
            settings["most_rounds"],
            evals=[(xgboost.DMatrix(check.X, check.y, **options), "check")] if check else [],
            obj=rounded,
            callbacks=[xgboost.callback.EarlyStopping(rounds=PATIENCE)] if check else [],
            verbose_eval=False,
        )
        rounds = booster.best_iteration + 1 if check else booster.num_boosted_rounds()
        return _XgBoostTrees(booster, rounds)
