"""Figure 1: paths of one sample on each side of the threshold c = 1/2.

y = x1 + x2 + noise, and x3 has correlation c with each of x1 and x2.
"""

import matplotlib.pyplot as plt
from figures import show

import homotopy as hp
from homotopy.textbook import three_covariates_sample

figure, axes = plt.subplots(1, 2, figsize=(10, 4.4), layout="constrained")
for ax, c in zip(axes, (0.4, 0.65), strict=True):
    path = hp.compute_path(*three_covariates_sample(c, n=1000), loss="mean")
    print(f"c = {c}:", path.explain(signs=[1, 1, 0]), end="\n\n")
    path.plot(ax, signs=[1, 1, 0]).set_title(f"c = {c}: in the population, Γz = {2 * c:g}")
show(figure)
