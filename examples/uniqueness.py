"""Equal columns can give many solutions, or just one. Dependence alone does not say which."""

import matplotlib.pyplot as plt
from figures import show

import homotopy as hp

many = hp.compute_path([[1, 1], [1, 1]], [3, 3], exact=True)
print(many.at(1).explain(), end="\n\n\n")

only_zero = hp.compute_path([[1, 1], [0, 0]], [1, 0], exact=True)
print(only_zero.at(1).explain())

figure, axes = plt.subplots(1, 3, figsize=(13, 5), layout="constrained")
many.plot(axes[0]).set_title("Equal columns share their weight")
many.at(1).plot(axes[1]).set_title("At λ = 1, a whole edge is optimal")
only_zero.at(1).plot(axes[2]).set_title("With less signal, only 0 is")
show(figure)
