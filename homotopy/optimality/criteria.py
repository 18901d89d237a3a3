"""The error of a criterion that lacks a noise variance, under the name that users see."""


class UnknownVarianceError(ValueError):
    """Least squares leaves no residual from which to estimate the noise."""

    @staticmethod
    def because(reason: str) -> UnknownVarianceError:
        return UnknownVarianceError(
            f"The noise variance cannot be estimated, since {reason}. Pass it as sigma2, or "
            "choose lambda with cross_validate."
        )
