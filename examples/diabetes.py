"""The lasso path of the diabetes data of Efron, Hastie, Johnstone and Tibshirani (2004)."""

import matplotlib.pyplot as plt
from figures import show
from sklearn.datasets import load_diabetes

import homotopy as hp

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
path = hp.compute_path(X, y, fit_intercept=True, standardize=True)
print(path, end="\n\n")
print("Mallows' Cp picks the", path.select("cp"))

figure, (left, right) = plt.subplots(
    1, 2, figsize=(10, 4), layout="constrained", gridspec_kw={"wspace": 0.08}
)
path.plot(left, x="log").set_title("The coefficients")
path.plot_certificate(right, x="log").set_title("A variable joins when it reaches ±1")
show(figure)
