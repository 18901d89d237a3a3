"""A path can have exponentially many breakpoints: (3^p + 1) / 2, by Mairal and Yu (2012)."""

import matplotlib.pyplot as plt
from figures import show

import homotopy as hp
from homotopy.textbook import worst_case

for p in range(1, 7):
    path = hp.compute_path(*worst_case(p))
    print(f"p = {p}: {len(path.breakpoints)} breakpoints, proved optimal: {path.verify().ok}")

figure, ax = plt.subplots(figsize=(10, 4.4), layout="constrained")
ax.set_yscale("symlog", linthresh=0.1)
hp.compute_path(*worst_case(4)).plot(ax, x="log")
ax.set_title("Four variables, 41 breakpoints")
show(figure)
