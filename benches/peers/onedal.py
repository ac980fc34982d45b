"""Intel's oneDAL, which takes the place of scikit-learn's estimators once they are patched."""

import importlib
from typing import Any

import sklearnex

from harness.job import Job
from harness.timing import Task

sklearnex.patch_sklearn(verbose=False)
_patched = importlib.import_module("peers.sklearn")

logistic, svm, knn = _patched.logistic, _patched.svm, _patched.knn
pca, kmeans, dbscan = _patched.pca, _patched.kmeans, _patched.dbscan
forest = _patched.forest


def regress(_: Job) -> Task[Any]:
    task: Task[Any] = _patched.least_squares(_patched.linear_model.LinearRegression())
    return task
