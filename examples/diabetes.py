"""The lasso path of the diabetes data, which Efron, Hastie, Johnstone and Tibshirani made famous."""

from sklearn.datasets import load_diabetes

import homotopy as hp

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
path = hp.compute_path(X, y, fit_intercept=True, standardize=True)
print(path, end="\n\n")
print("Mallows' Cp picks the", path.select("cp"))
