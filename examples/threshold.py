"""Derive, with a symbol, the correlation c above which the lasso picks a false variable.

y = x1 + x2, and x3 has correlation c with each of x1 and x2.
"""

import sympy

import homotopy as hp
from homotopy.textbook import three_covariates

c = sympy.Symbol("c")
population = three_covariates(c)

condition = hp.irrepresentable(population, [1, 1, 0])
print("Gamma z =", condition.vector[0])
print("The irrepresentable condition holds on", condition.holds_for(), end="\n\n")

regimes = hp.regimes(population, c, (0, 1 / sympy.sqrt(2)))
for regime in regimes:
    print(regime, end="\n\n")

print(regimes[-1].path.explain(signs=[1, 1, 0]))
