"""The figures of tests/scripts/forests.mls, from scikit-learn. Run from the repository's root."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor


def dataset(name: str) -> pd.DataFrame:
    return pd.read_csv(f"src/library/datasets/{name}.csv")


def rmse(errors: pd.Series) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def trees() -> None:
    wine = dataset("wine")
    x, y = wine[["alcohol", "flavanoids", "hue"]], wine.proline
    for cost in [500, 2000, 10_000]:
        m = DecisionTreeRegressor(min_samples_leaf=5, ccp_alpha=cost, random_state=0).fit(x, y)
        print("pruned", cost, m.get_n_leaves(), f"{rmse(y - m.predict(x)):.11g}")
    m = DecisionTreeRegressor(min_samples_leaf=5, ccp_alpha=2000, random_state=0)
    m.fit(x, y, sample_weight=wine.ash)
    print("weighted", m.get_n_leaves(), f"{rmse(y - m.predict(x)):.11g}")
    m = DecisionTreeClassifier(max_depth=2, class_weight={"a": 1, "b": 3, "c": 1}, random_state=0)
    m.fit(x, wine.cultivar, sample_weight=wine.ash)
    print("class weights", [f"{share:.11g}" for share in m.predict_proba(x).mean(axis=0)])


def forests() -> None:
    wine, digits = dataset("wine"), dataset("digits")
    scores = [
        RandomForestClassifier(60, oob_score=True, random_state=seed)
        .fit(digits.drop(columns="digit"), digits.digit)
        .oob_score_
        for seed in range(20)
    ]
    print("digits, accuracy out of bag", min(scores), max(scores))
    x, y = wine.drop(columns=["cultivar", "proline"]), wine.proline
    fits = [
        RandomForestRegressor(200, max_features=6, oob_score=True, random_state=seed).fit(x, y)
        for seed in range(20)
    ]
    errors = [rmse(y - m.oob_prediction_) for m in fits]
    print("wine, rmse out of bag", min(errors), max(errors))


trees()
forests()
