"""The tests' figures from scikit-learn, SciPy and statsmodels. Run from the repository's root."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, KMeans, MeanShift, estimate_bandwidth
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.metrics import silhouette_samples, silhouette_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.tree import DecisionTreeClassifier
from statsmodels.tsa.holtwinters import ExponentialSmoothing
from statsmodels.tsa.stattools import adfuller


def show(label, *figures):
    print(label, *(f"{figure:.11g}" for part in figures for figure in np.ravel(part)))


def dataset(name):
    return pd.read_csv(f"src/library/datasets/{name}.csv")


def scaled(x):
    return (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)


def waves(rows, columns):
    return np.sin(np.outer(np.arange(1, rows + 1) ** 2, np.arange(1, columns + 1)))


def clusterings():
    iris, wine = dataset("iris"), dataset("wine").drop(columns="cultivar")
    flowers = iris.drop(columns="species")
    m = KMeans(3, n_init=100, random_state=0).fit(scaled(wine))
    show("kmeans", m.inertia_, np.bincount(m.labels_), wine.proline.groupby(m.labels_).mean())
    m = DBSCAN(0.6, min_samples=6).fit(scaled(flowers))
    show("dbscan: noise, sizes, cores", np.bincount(m.labels_ + 1), len(m.core_sample_indices_))
    m = MeanShift(bandwidth=0.9).fit(flowers)
    show("meanshift", np.bincount(m.labels_), m.cluster_centers_[:, 2], estimate_bandwidth(flowers))
    for method in ["single", "complete", "average", "ward"]:
        merges = linkage(wine, method)
        show(method, merges[-1, 2], np.bincount(fcluster(merges, 3, "maxclust"))[1:])
    halves = KMeans(2, n_init=10, random_state=0).fit_predict(scaled(flowers))
    pairs = [(scaled(flowers), halves), (scaled(flowers), iris.species), (flowers, iris.species)]
    show("silhouettes", [silhouette_score(x, labels) for x, labels in pairs])

    show("kernel, ward", linkage(waves(5, 2), "ward")[:, 2])
    x = waves(60, 2)
    show("kernel, meanshift", MeanShift(bandwidth=0.5).fit(x).cluster_centers_)
    show("kernel, its default", estimate_bandwidth(x), MeanShift().fit(x).cluster_centers_)
    show("kernel, silhouettes", silhouette_samples([[0], [5], [1]], [7, 2, 7]))
    show("kernel, cosine", cdist([[1, 0], [2, 6]], [[1, 2], [3, 5]], "cosine"))


def supervised():
    cars, wine = dataset("mtcars"), dataset("wine")
    x = cars[["disp", "hp", "wt", "qsec", "drat"]]
    slopes = Lasso(1, tol=1e-12).fit(scaled(x), cars.mpg).coef_ / x.std()
    show("lasso", cars.mpg.mean() - slopes @ x.mean(), slopes)
    x = wine.drop(columns="cultivar")
    m = DecisionTreeClassifier(max_depth=2, random_state=0).fit(x, wine.cultivar)
    importance = pd.Series(m.feature_importances_, x.columns)
    show("tree", importance.flavanoids / importance.proline)

    x, y = waves(40, 3), waves(40, 5) @ [1, -2, 0, 1, 0] + 1
    nets = [ElasticNet(r + s, l1_ratio=s / (r + s), tol=1e-14) for r, s in [(0, 0.1), (0.2, 0.05)]]
    for m in [Ridge(0.5 * len(y)), *nets]:
        show("kernel, penalties", m.fit(scaled(x), y).coef_ / x.std(axis=0, ddof=1))
    codes = np.arange(40) % 3
    x = scaled(x + np.outer(codes, [0.5, 0, -0.3]))
    for c, classes in [(np.inf, codes), (0.5, codes), (0.5, codes // 2)]:
        m = LogisticRegression(C=c, solver="newton-cholesky", tol=1e-13).fit(x, classes)
        show("kernel, logistic", m.predict_proba(x[:1]))


def series():
    flow = dataset("nile").flow.to_numpy(float)
    m = ExponentialSmoothing(flow).fit()
    given = ExponentialSmoothing(flow).fit(smoothing_level=0.6)
    show("smoothing", m.sse, m.params["smoothing_level"], given.forecast(1))
    show("adf", adfuller(flow)[0])

    tests = Path("src/kernels/models/series/tests.rs").read_text(encoding="utf-8")
    deaths = np.array(re.findall(r"\d+", tests.split("let counts = [")[1].split("]")[0]), float)
    show("kernel, adf", adfuller(deaths)[:3], adfuller(deaths, 2, autolag=None)[:2])
    for trend, is_damped, seasonal in [
        (None, False, None),
        ("add", False, None),
        ("add", True, None),
        (None, False, "add"),
        ("add", False, "add"),
        ("add", False, "mul"),
    ]:
        form = ExponentialSmoothing(deaths, trend, is_damped, seasonal, seasonal_periods=12)
        show("kernel, smoothing", form.fit(method="least_squares").sse)
    form = ExponentialSmoothing(deaths, "add", False, "add", seasonal_periods=12)
    show("kernel, given weights", form.fit(0.5, 0.1, 0.2, method="least_squares").sse)


def naive_bayes():
    wine = dataset("wine")
    x = wine[["alcohol", "malic_acid", "hue", "color_intensity"]]
    m = MultinomialNB(alpha=0.5).fit(x, wine.cultivar)
    show("naive Bayes on counts", m.predict_proba(x.iloc[[0, 100]]))


clusterings()
naive_bayes()
supervised()
series()
