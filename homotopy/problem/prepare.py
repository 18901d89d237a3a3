"""From a call's arguments to `Features` and `Responses`, in the arithmetic that they ask for."""

from typing import Any

from homotopy.problem.floating import float_features, float_responses
from homotopy.problem.inputs import Inputs, read_inputs
from homotopy.problem.model import Features, Problem, Responses
from homotopy.problem.options import Options


def build(inputs: Inputs) -> tuple[Features, Responses | None]:
    features = float_features(inputs)
    return features, inputs.responses and float_responses(features, inputs.responses)


def prepare(X: Any, y: Any, options: Options, several: bool = False) -> tuple[Features, Responses]:
    """Read a design with its response, or if `several` with a matrix of them."""
    inputs = read_inputs(X, y, options, several)
    features, responses = build(inputs)
    if responses is None:
        missing = "Gram(xtx, xty)" if inputs.is_gram else "X and y, or a Gram"
        raise TypeError(f"The response is missing. Pass {missing}.")
    return features, responses


def prepare_problem(X: Any, y: Any, options: Options) -> Problem:
    features, responses = prepare(X, y, options)
    return responses.problem(features, 0)


def prepare_features(X: Any, options: Options) -> Features:
    """Read a design alone."""
    return build(read_inputs(X, None, options))[0]
