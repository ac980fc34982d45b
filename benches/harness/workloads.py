"""The main suite: what is done, on which data, and by whom."""

from dataclasses import dataclass
from typing import Literal

Sizes = dict[str, int]


@dataclass(frozen=True)
class Quality:
    """What a workload's score is, and by which share it may fall short of another's."""

    measure: str
    best: Literal["high", "low", "same"]
    tolerance: float

    def is_behind(self, score: float, other: float) -> bool:
        gap = {"high": other - score, "low": score - other, "same": abs(score - other)}[self.best]
        return not gap <= self.tolerance * abs(other)


@dataclass(frozen=True)
class Workload:
    title: str
    # `bench_<work>` in workloads.mls, and `<work>` in each peer's module.
    work: str
    # A function of harness/data.py.
    data: str | None
    small: Sizes
    large: Sizes
    # Modules of peers/. The first is the one that most people would use.
    peers: str
    quality: Quality
    # Whether it is scripts/<work>.*, timed from the start of its process to the end.
    is_whole_process: bool = False


PEER_NAMES = {
    "cpython": "CPython",
    "faiss": "Faiss",
    "lightgbm": "LightGBM",
    "lua": "Lua",
    "numpy": "NumPy",
    "onedal": "oneDAL",
    "polars": "Polars",
    "pyfim": "PyFIM",
    "scipy": "SciPy",
    "sklearn": "scikit-learn",
    "torch": "PyTorch",
}

RESULT = Quality("result", "same", 1e-8)
ACCURACY = Quality("accuracy", "high", 0.005)
HELD_OUT = Quality("held-out squared error", "low", 0.05)
TRAINED = Quality("loss", "same", 0.02)

# fmt: off
WORKLOADS = {
    "startup": Workload(
        "Starting", "startup", None, {}, {}, "cpython lua", RESULT, is_whole_process=True),
    "script": Workload(
        "A whole script: read, fit, report", "script", "labelled_file",
        {"n": 300, "width": 6}, {"n": 120_000, "width": 12},
        "sklearn", ACCURACY, is_whole_process=True),
    "calls": Workload(
        "Recursive calls", "calls", None, {"n": 20}, {"n": 32}, "cpython lua", RESULT),
    "loop": Workload(
        "A loop over numbers", "loop", None,
        {"n": 10_000}, {"n": 5_000_000}, "cpython lua", RESULT),
    "records": Workload(
        "Records and texts", "records", None,
        {"n": 1000}, {"n": 500_000}, "cpython lua", RESULT),
    "page": Workload(
        "Growing a text", "page", None, {"n": 1000}, {"n": 1_000_000}, "cpython", RESULT),
    "csv": Workload(
        "`read_csv`", "csv", "orders_file",
        {"n": 800}, {"n": 1_500_000}, "pandas polars", RESULT),
    "csv_ids": Workload(
        "`read_csv`, every text distinct", "csv", "ids_file",
        {"n": 800}, {"n": 1_000_000}, "pandas polars", RESULT),
    "parquet": Workload(
        "`read_parquet`", "parquet", "orders",
        {"n": 800}, {"n": 4_000_000}, "pandas polars", RESULT),
    "write": Workload(
        "`write_csv`", "write", "orders", {"n": 800}, {"n": 500_000}, "pandas polars", RESULT),
    "patterns": Workload(
        "`extract` and `upper` on a column", "patterns", "sales",
        {"n": 800}, {"n": 500_000}, "pandas polars", RESULT),
    "windows": Workload(
        "`mutate` by groups", "windows", "orders",
        {"n": 800}, {"n": 2_000_000}, "pandas polars", RESULT),
    "groups": Workload(
        "`summarize` by groups", "groups", "orders",
        {"n": 800}, {"n": 5_000_000}, "pandas polars", RESULT),
    "join": Workload(
        "`join`, then `sort_by`", "join", "orders",
        {"n": 800}, {"n": 2_000_000}, "pandas polars", RESULT),
    "cellwise": Workload(
        "Cell-by-cell arithmetic", "cellwise", "matrices",
        {"n": 200, "width": 10}, {"n": 150_000, "width": 80}, "numpy torch", RESULT),
    "product": Workload(
        "`@`", "product", "matrices",
        {"n": 90, "width": 90}, {"n": 2500, "width": 2500}, "numpy torch", RESULT),
    "descent": Workload(
        "Gradient descent, written out", "descent", "labelled",
        {"n": 200, "width": 5, "steps": 200}, {"n": 40_000, "width": 40, "steps": 200},
        "numpy", RESULT),
    "bootstrap": Workload(
        "`bootstrap` of a median", "bootstrap", "vectors",
        {"n": 200, "times": 2000}, {"n": 10_000, "times": 2000},
        "scipy", Quality("standard error", "same", 0.1)),
    "regress": Workload(
        "`regress`", "regress", "labelled",
        {"n": 300, "width": 6}, {"n": 300_000, "width": 40},
        "statsmodels sklearn onedal", Quality("squared error", "low", 1e-8)),
    "lasso": Workload(
        "`regress`, choosing a lasso", "lasso", "labelled",
        {"n": 300, "width": 12}, {"n": 20_000, "width": 200},
        "sklearn", Quality("squared error", "low", 0.03)),
    "glm": Workload(
        "`glm`, Poisson", "glm", "labelled",
        {"n": 300, "width": 6}, {"n": 200_000, "width": 25},
        "statsmodels sklearn", Quality("squared error", "same", 1e-4)),
    "logistic": Workload(
        "`logistic`", "logistic", "labelled",
        {"n": 300, "width": 6, "classes": 2}, {"n": 400_000, "width": 40, "classes": 2},
        "sklearn onedal", Quality("log loss", "low", 1e-4)),
    "lda": Workload(
        "`lda`", "lda", "labelled",
        {"n": 300, "width": 6}, {"n": 400_000, "width": 45}, "sklearn", ACCURACY),
    "qda": Workload(
        "`qda`", "qda", "labelled",
        {"n": 300, "width": 6}, {"n": 400_000, "width": 45}, "sklearn", ACCURACY),
    "svm": Workload(
        "`svm`", "svm", "labelled",
        {"n": 300, "width": 6, "classes": 2}, {"n": 9000, "width": 18, "classes": 2},
        "sklearn onedal", ACCURACY),
    "knn_few": Workload(
        "`knn`, few columns", "knn", "labelled",
        {"n": 400, "width": 4}, {"n": 60_000, "width": 5}, "sklearn onedal faiss", ACCURACY),
    "knn_many": Workload(
        "`knn`, many columns", "knn", "labelled",
        {"n": 400, "width": 40}, {"n": 30_000, "width": 100}, "sklearn onedal faiss", ACCURACY),
    "tree": Workload(
        "`tree`", "tree", "labelled",
        {"n": 300, "width": 6, "depth": 4}, {"n": 50_000, "width": 16, "depth": 10},
        "sklearn", ACCURACY),
    "forest": Workload(
        "`forest`", "forest", "curved",
        {"n": 400, "width": 6, "trees": 100}, {"n": 20_000, "width": 15, "trees": 40},
        "sklearn onedal", HELD_OUT),
    "boost": Workload(
        "`boost`", "boost", "curved",
        {"n": 400, "width": 6, "trees": 50}, {"n": 200_000, "width": 25, "trees": 100},
        "lightgbm sklearn", HELD_OUT),
    "boosted": Workload(
        "`predict` of `boost`", "boosted", "curved",
        {"n": 400, "width": 6, "trees": 50}, {"n": 100_000, "width": 15, "trees": 100},
        "lightgbm sklearn", HELD_OUT),
    "contributions": Workload(
        "`contributions` of `boost`", "contributions", "curved",
        {"n": 400, "width": 6, "trees": 50}, {"n": 3000, "width": 15, "trees": 100},
        "lightgbm", Quality("mean size", "same", 0.1)),
    "pca": Workload(
        "`pca`", "pca", "labelled",
        {"n": 300, "width": 12, "k": 3}, {"n": 60_000, "width": 400, "k": 10},
        "sklearn onedal", Quality("variance", "high", 1e-8)),
    "arima": Workload(
        "`arima`", "arima", "stationary",
        {"count": 1, "n": 150}, {"count": 4, "n": 2000},
        "statsmodels statsforecast", Quality("log-likelihood", "high", 1e-4)),
    "auto_arima": Workload(
        "`arima`, choosing its order", "auto_arima", "seasonal",
        {"count": 1, "n": 96}, {"count": 2, "n": 240},
        "statsforecast", Quality("squared error", "low", 0.15)),
    "ets": Workload(
        "`ets`", "ets", "seasonal",
        {"count": 1, "n": 120}, {"count": 10, "n": 720},
        "statsmodels statsforecast", Quality("squared error", "low", 0.03)),
    "kmeans": Workload(
        "`kmeans`", "kmeans", "clouds",
        {"n": 400, "width": 4, "k": 4, "steps": 20},
        {"n": 200_000, "width": 20, "k": 40, "steps": 30},
        "sklearn onedal faiss", Quality("inertia", "low", 0.005)),
    "silhouette": Workload(
        "`silhouette`", "silhouette", "clouds",
        {"n": 400, "width": 4, "k": 4}, {"n": 10_000, "width": 12, "k": 8},
        "sklearn", Quality("mean", "same", 1e-6)),
    "dbscan": Workload(
        "`dbscan`", "dbscan", "clouds",
        {"n": 500, "width": 2, "k": 3}, {"n": 40_000, "width": 3, "k": 20},
        "sklearn onedal", Quality("noise and clusters", "same", 0)),
    "ward": Workload(
        "`agglomerative`, Ward", "ward", "clouds",
        {"n": 200, "width": 4, "k": 4}, {"n": 5000, "width": 8, "k": 8},
        "scipy fastcluster", RESULT),
    "complete": Workload(
        "`agglomerative`, complete", "complete", "clouds",
        {"n": 200, "width": 4, "k": 4}, {"n": 5000, "width": 8, "k": 8},
        "scipy fastcluster", RESULT),
    "baskets": Workload(
        "`apriori`, shopping baskets", "rules", "ratings",
        {"n": 300, "items": 200, "least": 30}, {"n": 12_000, "items": 2000, "least": 120},
        "mlxtend pyfim", Quality("rules", "same", 0)),
    "survey": Workload(
        "`apriori`, survey answers", "itemsets", "survey",
        {"n": 300, "questions": 10, "least": 60}, {"n": 6000, "questions": 20, "least": 1700},
        "mlxtend pyfim", Quality("itemsets", "same", 0)),
    "als": Workload(
        "`als`", "als", "ratings",
        {"n": 300, "items": 200, "k": 8, "steps": 10},
        {"n": 12_000, "items": 5000, "k": 48, "steps": 10},
        "implicit", Quality("loss", "low", 0.03)),
    "top": Workload(
        "Top 10 for every user", "top", "ratings",
        {"n": 300, "items": 200, "k": 8, "steps": 10},
        {"n": 16_000, "items": 8000, "k": 32, "steps": 10},
        "implicit torch", Quality("mean score", "same", 0.1)),
    "mlp": Workload(
        "`mlp`", "mlp", "examples",
        {"n": 400, "side": 8, "hidden": 32, "batch": 32, "epochs": 10},
        {"n": 16_000, "side": 16, "hidden": 192, "batch": 128, "epochs": 3},
        "torch", TRAINED),
    "cnn": Workload(
        "`cnn`", "cnn", "examples",
        {"n": 300, "side": 12, "hidden": 8, "batch": 32, "epochs": 10},
        {"n": 4000, "side": 24, "hidden": 16, "batch": 64, "epochs": 1},
        "torch", TRAINED),
    "lstm": Workload(
        "`lstm`", "lstm", "examples",
        {"n": 300, "side": 12, "hidden": 24, "batch": 32, "epochs": 15},
        {"n": 6000, "side": 24, "hidden": 80, "batch": 64, "epochs": 2},
        "torch", TRAINED),
}
# fmt: on
