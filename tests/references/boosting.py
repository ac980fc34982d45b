"""The figures of tests/scripts/boosting.mls, from scikit-learn. Run from the repository's root."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

ROWS = [0, 100, 200, 300]
SETTINGS = {"max_iter": 4, "learning_rate": 0.3, "max_leaf_nodes": 4}

birds = pd.read_csv("src/library/datasets/penguins.csv").dropna().reset_index(drop=True)
x = birds[["bill_length", "bill_depth", "island"]].astype({"island": "category"})
gappy = x.assign(bill_depth=x.bill_depth.mask(birds.flipper_length > 215))
weights = 1 + np.arange(len(birds)) % 3


def show(label: str, figures: Any) -> None:
    print(label, ", ".join(f"{figure:.8g}" for figure in np.ravel(figures)))


def masses(label: str, inputs: Any, weights: Any = None, **settings: Any) -> None:
    model = HistGradientBoostingRegressor(**SETTINGS, **settings)
    show(label, model.fit(inputs, birds.body_mass, weights).predict(inputs)[ROWS])


masses("squared", x)
masses("poisson", x, loss="poisson", l2_regularization=50_000)
masses("gaps", gappy)
masses("weights", x, weights, l2_regularization=10, min_samples_leaf=1)
for target in ["sex", "species"]:
    model = HistGradientBoostingClassifier(**SETTINGS, l2_regularization=1).fit(x, birds[target])
    show(target, model.predict_proba(x)[ROWS, 0])
