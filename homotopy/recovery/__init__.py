"""Is this vector a solution, and can the lasso find the right variables?"""

from homotopy.recovery.accuracy import EstimationErrors, estimation_errors
from homotopy.recovery.checking import SolutionCheck, Violation, check_solution
from homotopy.recovery.compatibility import Compatibility, compatibility_constant
from homotopy.recovery.condition import Irrepresentable, irrepresentable
from homotopy.recovery.curve import Estimate, RecoveryCurve
from homotopy.recovery.graphs import Graph, neighbourhood_selection
from homotopy.recovery.guarantees import (
    NoiselessRecovery,
    RecoveryGuarantee,
    noiseless_recovery,
    recovery_guarantee,
)
from homotopy.recovery.remedies import ThresholdedLasso, adaptive_lasso, thresholded_lasso
from homotopy.recovery.simulation import recovery_curve, recovery_probability
from homotopy.recovery.witness import PrimalDualWitness, primal_dual_witness
from homotopy.results.uniqueness import Membership, Uniqueness, UniquenessChange

__all__ = [
    "Compatibility",
    "Estimate",
    "EstimationErrors",
    "Graph",
    "Irrepresentable",
    "Membership",
    "NoiselessRecovery",
    "PrimalDualWitness",
    "RecoveryCurve",
    "RecoveryGuarantee",
    "SolutionCheck",
    "ThresholdedLasso",
    "Uniqueness",
    "UniquenessChange",
    "Violation",
    "adaptive_lasso",
    "check_solution",
    "compatibility_constant",
    "estimation_errors",
    "irrepresentable",
    "neighbourhood_selection",
    "noiseless_recovery",
    "primal_dual_witness",
    "recovery_curve",
    "recovery_guarantee",
    "recovery_probability",
    "thresholded_lasso",
]
