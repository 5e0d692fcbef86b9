"""The Levinson-Durbin recursion. A predictor is a[1..p] of A(z) = 1 - sum of a[i] z^-i, stored from index 0."""

from lowvq.kernels.language import Floats, kernel

MOST_REFLECTION = 0.9999  # rounding must not put a pole on the unit circle


@kernel
def raise_order(predictor: Floats, order: int, reflection: float) -> float:
    """Make a predictor of this order one longer. Returns the share of the error's power that is left."""
    held = min(max(reflection, -MOST_REFLECTION), MOST_REFLECTION)
    for i in range((order + 1) // 2):
        near = predictor[i]
        far = predictor[order - 1 - i]
        predictor[i] = near - held * far
        predictor[order - 1 - i] = far - held * near
    predictor[order] = held
    return 1.0 - held * held


@kernel
def levinson(autocorrelation: Floats, predictor: Floats) -> float:
    """The best predictor for an autocorrelation that is positive at lag 0. Returns its error's power."""
    error = autocorrelation[0]
    for order in range(len(predictor)):
        unexplained = autocorrelation[order + 1]
        for i in range(order):
            unexplained -= predictor[i] * autocorrelation[order - i]
        error *= raise_order(predictor, order, unexplained / error)
    return error
