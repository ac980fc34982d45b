"""implicit's conjugate-gradient ALS, with the single BLAS thread that it asks for."""

from typing import Any

import numpy as np
import pyarrow.parquet
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from harness.job import Job
from harness.timing import Task


def als(job: Job) -> Task[Any]:
    confidence = confidences()

    def loss(model: Any) -> float:
        users, items, cells = model.user_factors, model.item_factors, confidence.tocoo()
        seen = np.einsum("ij,ij->i", users[cells.row], items[cells.col])
        all_squares = np.sum((users.T @ users) * (items.T @ items))
        return float(all_squares + np.sum(cells.data * (1 - seen) ** 2 - seen**2))

    threadpool_limits(1, "blas")
    return Task(lambda: fitted(job, confidence), loss)


def top(job: Job) -> Task[Any]:
    confidence, users = confidences(), np.arange(job["n"])
    with threadpool_limits(1, "blas"):
        model = fitted(job, confidence)
    return Task(lambda: model.recommend(users, confidence, N=10), lambda best: best[1].mean())


def confidences() -> Any:
    user, item, rating = map(np.asarray, pyarrow.parquet.read_table("t.parquet").columns)
    return csr_matrix((1 + rating, (user, item)), dtype=np.float32)


def fitted(job: Job, confidence: Any) -> Any:
    model = AlternatingLeastSquares(
        job["k"], 0.1, iterations=job["steps"], num_threads=job.threads, random_state=0
    )
    model.fit(confidence, show_progress=False)
    return model
