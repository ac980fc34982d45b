"""PyTorch in eager mode, with its fused Adam and with batches that are cut beforehand."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

from harness.job import Job
from harness.timing import Task

CLASSES = 10


def cellwise(_: Job) -> Task[Any]:
    m = torch.from_numpy(np.load("m.npy"))
    return Task(lambda: (m.tanh() * (-(m**2) / 2).exp() + m.abs().sqrt()).sum(), float)


def product(_: Job) -> Task[Any]:
    m = torch.from_numpy(np.load("m.npy"))
    return Task(lambda: m @ m, lambda result: result.norm())


def top(job: Job) -> Task[Any]:
    """From the factors that implicit finds, a block of users at a time."""
    implicit = importlib.import_module("peers.implicit")
    confidence = implicit.confidences()
    with implicit.threadpool_limits(1, "blas"):
        model = implicit.fitted(job, confidence)
    users, items = torch.from_numpy(model.user_factors), torch.from_numpy(model.item_factors)
    blocks = [slice(first, first + 256) for first in range(0, len(users), 256)]
    seen = [tuple(map(torch.from_numpy, confidence[block].nonzero())) for block in blocks]

    def best(block: slice, cells: Any) -> Any:
        scores = users[block] @ items.T
        scores[cells] = -torch.inf
        return scores.topk(10).values

    return Task(lambda: torch.cat(list(map(best, blocks, seen))), lambda scores: scores.mean())


def mlp(job: Job) -> Task[Any]:
    inputs, hidden = job["side"] ** 2, job["hidden"]

    def network() -> Any:
        return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, CLASSES))

    return _trained(job, _examples().flatten(1), network)


def cnn(job: Job) -> Task[Any]:
    few, many = job["hidden"], 2 * job["hidden"]

    def stage(inputs: int, filters: int) -> list[Any]:
        # Pooling before the relu gives the same numbers for less work.
        return [nn.Conv2d(inputs, filters, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()]

    def network() -> Any:
        dense = nn.Linear(many * (job["side"] // 4) ** 2, CLASSES)
        layers: Any = nn.Sequential(*stage(1, few), *stage(few, many), nn.Flatten(), dense)
        return layers.to(memory_format=torch.channels_last)

    return _trained(job, _examples()[:, None], network)


def lstm(job: Job) -> Task[Any]:
    return _trained(job, _examples(), lambda: _Recurrent(job["side"], job["hidden"]))


class _Recurrent(nn.Module):
    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.steps = nn.LSTM(features, hidden, batch_first=True)
        self.dense = nn.Linear(hidden, CLASSES)

    def forward(self, x: Any) -> Any:
        return self.dense(self.steps(x)[1][0][-1])


def _examples() -> Any:
    return torch.from_numpy(np.load("x.npy")).float()


def _trained(job: Job, x: Any, network: Callable[[], Any]) -> Task[float]:
    """Starts from the weights that mls has written, and gives the last epoch's mean loss."""
    label, start = torch.from_numpy(np.load("label.npy")).long(), np.load("start.npy")
    batches = list(zip(x.split(job["batch"]), label.split(job["batch"]), strict=True))

    def work() -> float:
        model = network()
        flat = torch.from_numpy(start).split([weights.numel() for weights in model.parameters()])
        for weights, cells in zip(model.parameters(), flat, strict=True):
            weights.data.copy_(cells.view(weights.shape))
        optimizer = torch.optim.Adam(model.parameters(), fused=True)
        for _ in range(job["epochs"]):
            total = 0.0
            for rows, classes in batches:
                optimizer.zero_grad()
                loss = nn.functional.cross_entropy(model(rows), classes)
                loss.backward()
                optimizer.step()
                total += loss.item() * len(rows)
        return total / len(x)

    return Task(work, float)
