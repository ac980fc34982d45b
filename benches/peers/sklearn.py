"""scikit-learn, with its quickest solvers and without its check for missing values."""

from typing import Any

import numpy as np
from sklearn import (
    cluster,
    decomposition,
    discriminant_analysis,
    ensemble,
    linear_model,
    metrics,
    neighbors,
    set_config,
)
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from harness.job import Job
from harness.timing import Task
from peers.held_out import fitting, predicting

set_config(assume_finite=True)


def regress(_: Job) -> Task[Any]:
    # A ridge of 0 solves the normal equations, which is much quicker than LinearRegression's SVD.
    return least_squares(linear_model.Ridge(alpha=0, solver="cholesky"))


def least_squares(model: Any) -> Task[Any]:
    x, amount = np.load("x.npy"), np.load("amount.npy")
    return Task(lambda: model.fit(x, amount), lambda m: np.mean((m.predict(x) - amount) ** 2))


def lasso(_: Job) -> Task[Any]:
    return least_squares(linear_model.LassoCV(cv=10, eps=0.01))


def glm(_: Job) -> Task[Any]:
    x, count = _labelled()
    model = linear_model.PoissonRegressor(alpha=0, solver="newton-cholesky")
    return Task(lambda: model.fit(x, count), lambda m: np.mean((m.predict(x) - count) ** 2))


def logistic(_: Job) -> Task[Any]:
    x, label = _labelled()
    model = linear_model.LogisticRegression(C=1e12)
    return Task(lambda: model.fit(x, label), lambda m: metrics.log_loss(label, m.predict_proba(x)))


def lda(_: Job) -> Task[Any]:
    return _classifier(discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr"))


def qda(_: Job) -> Task[Any]:
    return _classifier(discriminant_analysis.QuadraticDiscriminantAnalysis(solver="eigen"))


def svm(_: Job) -> Task[Any]:
    return _classifier(SVC(gamma="auto", cache_size=1000))


def tree(job: Job) -> Task[Any]:
    return _classifier(DecisionTreeClassifier(max_depth=job["depth"], random_state=0))


def forest(job: Job) -> Task[Any]:
    options = {"max_features": job["width"] // 3, "min_samples_leaf": 5, "random_state": 0}
    return fitting(ensemble.RandomForestRegressor(job["trees"], n_jobs=job.threads, **options))


def boost(job: Job) -> Task[Any]:
    return fitting(_booster(job))


def boosted(job: Job) -> Task[Any]:
    return predicting(_booster(job))


def knn(job: Job) -> Task[Any]:
    (x, label), cut = _labelled(), 3 * job["n"] // 4
    jobs = job.threads if job["n"] > 10_000 else None
    model = neighbors.KNeighborsClassifier(7, weights="distance", n_jobs=jobs)
    return Task(
        lambda: model.fit(x[:cut], label[:cut]).predict(x[cut:]),
        lambda predicted: np.mean(predicted == label[cut:]),
    )


def pca(job: Job) -> Task[Any]:
    x, model = np.load("x.npy"), decomposition.PCA(job["k"], svd_solver="covariance_eigh")
    return Task(lambda: model.fit(x), lambda m: m.explained_variance_.sum())


def kmeans(job: Job) -> Task[Any]:
    x = np.load("x.npy")
    model = cluster.KMeans(job["k"], init=x[: job["k"]], n_init=1, max_iter=job["steps"], tol=0)
    return Task(lambda: model.fit(x), lambda m: m.inertia_)


def silhouette(_: Job) -> Task[Any]:
    x, label = _labelled()
    return Task(lambda: metrics.silhouette_score(x, label), float)


def dbscan(job: Job) -> Task[Any]:
    x, jobs = np.load("x.npy"), job.threads if job["n"] > 10_000 else None
    model = cluster.DBSCAN(0.5, min_samples=8, n_jobs=jobs)
    return Task(lambda: model.fit_predict(x), lambda labels: np.sum(labels < 0) + labels.max())


def _booster(job: Job) -> Any:
    return ensemble.HistGradientBoostingRegressor(max_iter=job["trees"], early_stopping=False)


def _labelled() -> tuple[Any, Any]:
    return np.load("x.npy"), np.load("label.npy").astype(int)


def _classifier(model: Any) -> Task[Any]:
    x, label = _labelled()
    return Task(lambda: model.fit(x, label), lambda m: m.score(x, label))
