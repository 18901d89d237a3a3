"""The whole lasso path, exactly. Start with `compute_path`."""

from homotopy import textbook
from homotopy.compute import compute_path, compute_paths, precompile, response_path, sparse_codes
from homotopy.errors import PathLimitError, PrecisionError
from homotopy.explain.solution import Explanation
from homotopy.inference.conformal import conformal_sets
from homotopy.inference.conformal_result import ConformalSets
from homotopy.inference.entries import entry_tests
from homotopy.inference.entries_result import EntryTests
from homotopy.inference.noise import estimate_sigma
from homotopy.inference.selective import selective_inference
from homotopy.inference.selective_result import SelectiveInference
from homotopy.inference.stability import stability_selection
from homotopy.inference.stability_result import StabilitySelection
from homotopy.optimality.verification import Verification
from homotopy.plots.explorer import Explorer
from homotopy.problem.gram import Gram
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
from homotopy.results.events import Event, FalseEntry
from homotopy.results.formulas import Formulas
from homotopy.results.path import Path
from homotopy.results.refit import Refit
from homotopy.results.response import ResponseEvent, ResponsePath, ResponseSegment
from homotopy.results.segment import Affine, Segment
from homotopy.results.solution import Solution
from homotopy.selection.curve import CrossValidation
from homotopy.selection.validation import cross_validate
from homotopy.symbolic.parametric import Regime, regimes
from homotopy.uniqueness.reports import Membership, Uniqueness, UniquenessChange

__version__ = "0.2.0"

__all__ = [
    "Affine",
    "Compatibility",
    "ConformalSets",
    "CrossValidation",
    "EntryTests",
    "Estimate",
    "EstimationErrors",
    "Event",
    "Explanation",
    "Explorer",
    "FalseEntry",
    "Formulas",
    "Gram",
    "Graph",
    "Irrepresentable",
    "Membership",
    "NoiselessRecovery",
    "Path",
    "PathLimitError",
    "PrecisionError",
    "PrimalDualWitness",
    "RecoveryCurve",
    "RecoveryGuarantee",
    "Refit",
    "Regime",
    "ResponseEvent",
    "ResponsePath",
    "ResponseSegment",
    "Segment",
    "SelectiveInference",
    "Solution",
    "SolutionCheck",
    "StabilitySelection",
    "ThresholdedLasso",
    "Uniqueness",
    "UniquenessChange",
    "Verification",
    "Violation",
    "adaptive_lasso",
    "check_solution",
    "compatibility_constant",
    "compute_path",
    "compute_paths",
    "conformal_sets",
    "cross_validate",
    "entry_tests",
    "estimate_sigma",
    "estimation_errors",
    "irrepresentable",
    "neighbourhood_selection",
    "noiseless_recovery",
    "precompile",
    "primal_dual_witness",
    "recovery_curve",
    "recovery_guarantee",
    "recovery_probability",
    "regimes",
    "response_path",
    "selective_inference",
    "sparse_codes",
    "stability_selection",
    "textbook",
    "thresholded_lasso",
]
