"""Where the lasso keeps a false variable, the adaptive and the thresholded lasso drop it."""

import matplotlib.pyplot as plt
from figures import show

import homotopy as hp
from homotopy.textbook import three_covariates_sample

X, y = three_covariates_sample(0.65, n=1000)
truth, lam = [1, 1, 0], 0.05

plain = hp.compute_path(X, y, loss="mean")
adaptive = hp.adaptive_lasso(X, y, loss="mean")
print("The lasso's", plain.at(lam), end="\n\n")
print("The adaptive lasso's", adaptive.at(lam), end="\n\n")
print("The", hp.thresholded_lasso(X, y, lam, 0.4, loss="mean"))

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.4), layout="constrained")
plain.plot(left, signs=truth).set_title("The lasso")
adaptive.plot(right, signs=truth).set_title("The adaptive lasso")
show(figure)
