"""Figure 2: more data gives the true signs only if the irrepresentable condition holds.

The design has the three covariates of false_entry.py, and 47 independent ones. At c = 0.4 the
probability levels off just short of 1: lambda shrinks as fast as the noise does, so x3 keeps a
small chance of passing it.
"""

import matplotlib.pyplot as plt
import numpy as np
from figures import show

import homotopy as hp
from homotopy.textbook import three_covariates

P, SIGMA, SIZES = 50, 1, [50, 100, 150, 200, 300, 500, 1000, 2000]


def chance(c, n):
    covariance = np.eye(P)
    covariance[:3, :3] = three_covariates(c).xtx
    lam = 4 * SIGMA * np.sqrt(2 * np.log(P) / n)
    truth = {"x1": 1, "x2": 1}
    return hp.recovery_probability(
        hp.Gram(covariance), truth, SIGMA, lam, loss="mean", n=n, replications=200
    )


figure, ax = plt.subplots(layout="constrained")
for c, colour, marker in ((0.4, "#0072b2", "o"), (0.65, "#d62718", "s")):
    estimates = [chance(c, n) for n in SIZES]
    for n, estimate in zip(SIZES, estimates, strict=True):
        print(f"c = {c:<4}  n = {n:<4}  {estimate}")
    ax.plot(SIZES, [e.probability for e in estimates], marker=marker, c=colour, label=f"c = {c}")
    ax.fill_between(
        SIZES, *np.transpose([e.interval for e in estimates]), color=colour, alpha=0.15, lw=0
    )
ax.set(xscale="log", xlabel="sample size n", ylabel="probability of the true signs")
ax.set_xticks(SIZES, map(str, SIZES))
ax.minorticks_off()
ax.set_title("200 replications, with 95% intervals")
ax.legend(loc="center right")
show(figure)
