"""The figures in tests/scripts/diagnostics.mls and penalties.mls.

Needs statsmodels and scikit-learn. Its argument is `dataset("mtcars")`, written as CSV.
"""

import sys

import numpy as np
import pandas as pd
import statsmodels.api as sm
from numpy.typing import ArrayLike
from sklearn.cross_decomposition import PLSRegression
from statsmodels.stats.stattools import durbin_watson

ROWS = [0, 16, 30]


def show(label: str, figures: ArrayLike) -> None:
    print(label, [float(f"{figure:.10g}") for figure in np.ravel(figures)])


def diagnose(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
    """A weighted fit is the plain fit of the rows times the roots of their weights."""
    roots = np.sqrt(weights)
    model = sm.OLS(y * roots, x * roots[:, None])
    fit, robust = model.fit(), model.fit(cov_type="HC3", use_t=True)
    influence = fit.get_influence()
    show("covariance", fit.cov_params()[1])
    show("Durbin-Watson", durbin_watson(fit.resid))
    show("leverage", influence.hat_matrix_diag[ROWS])
    show("studentized", influence.resid_studentized_external[ROWS])
    show("cooks", influence.cooks_distance[0][ROWS])
    show("robust errors", robust.bse)
    show("robust F", robust.f_test(np.eye(3)[1:]).fvalue)
    show("robust interval", robust.get_prediction([1, 3, 110]).conf_int())


def main() -> None:
    cars = pd.read_csv(sys.argv[1])
    x, y = sm.add_constant(cars[["wt", "hp"]]).to_numpy(), cars.mpg.to_numpy()
    diagnose(x, y, np.ones(len(y)))
    diagnose(x, y, cars.carb.to_numpy())
    inputs = cars[["wt", "hp", "disp", "qsec"]].to_numpy()
    for components in (1, 2):
        show("partial least squares", PLSRegression(components).fit(inputs, y).predict(inputs[:3]))


if __name__ == "__main__":
    main()
