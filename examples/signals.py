"""Basis pursuit, deconvolution and total variation, each written as a lasso."""

import matplotlib.pyplot as plt
import numpy as np
from figures import show

import homotopy as hp

rng, t = np.random.default_rng(0), np.arange(60)
spikes = np.zeros(60)
spikes[[10, 25, 45]] = 3, -2, 4

sensing = rng.normal(size=(20, 60))
pursuit = hp.compute_path(sensing, sensing @ spikes).at(0)
print("Basis pursuit finds spikes at", pursuit.support)

blur = np.exp(-((t[:, None] - t) ** 2) / 18)
blurred = blur @ spikes + 0.05 * rng.normal(size=60)
sharpened = hp.compute_path(blur, blurred, lambda_min=1).at(1)
print("Deconvolution finds spikes at", sharpened.support)

levels = np.repeat([0, 2, 1], 20) + 0.1 * rng.normal(size=60)
steps = t[:, None] >= t[1:]
denoised = hp.compute_path(steps, levels, fit_intercept=True).at(2)
print("Total variation finds jumps at", tuple(j + 1 for j in denoised.support))

figure, axes = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
panels = [
    ("Basis pursuit from 20 measurements", "truth", spikes, pursuit.coef),
    ("Deconvolution", "data", blurred, sharpened.coef),
    ("Total variation", "data", levels, denoised.fit),
]
for ax, (title, label, points, estimate) in zip(axes, panels, strict=True):
    ax.plot(t, points, ".", color="grey", label=label)
    ax.step(t, estimate, where="mid", label="estimate")
    ax.set(title=title, xlabel="sample")
    ax.legend()
show(figure)
