"""Faiss's exact search, on the 32-bit floats that it needs."""

from typing import Any

import faiss
import numpy as np

from harness.job import Job
from harness.timing import Task


def knn(job: Job) -> Task[Any]:
    x, label = np.load("x.npy").astype(np.float32), np.load("label.npy").astype(int)
    cut = 3 * job["n"] // 4

    def work() -> Any:
        squares, rows = faiss.knn(x[cut:], x[:cut], 7)
        weights = np.maximum(squares, 1e-12) ** -0.5
        return np.argmax([(weights * (label[rows] == c)).sum(1) for c in range(3)], axis=0)

    return Task(work, lambda predicted: np.mean(predicted == label[cut:]))


def kmeans(job: Job) -> Task[Any]:
    x = np.load("x.npy").astype(np.float32)
    model = faiss.Kmeans(job["width"], job["k"], niter=job["steps"], max_points_per_centroid=len(x))
    return Task(
        lambda: model.train(x, init_centroids=x[: job["k"]]),
        lambda _: model.assign(x)[0].sum(dtype=float),
    )
