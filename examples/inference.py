"""Which of the diabetes variables are real? From a DataFrame to p-values and intervals."""

from figures import show
from sklearn.datasets import load_diabetes

import homotopy as hp

X, y = load_diabetes(return_X_y=True, as_frame=True)
result = hp.selective_inference(X, y, lam=100)  # about two standard deviations of the noise
print(result)
show(result.plot().figure)
