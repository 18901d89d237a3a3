"""Paths that depend on a symbol."""

from homotopy.symbolic.parametric import Regime, regimes

__all__ = ["Regime", "regimes"]
