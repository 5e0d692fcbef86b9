"""The failure that comes after the work is done."""

from lowvq.errors import LowvqError
from lowvq.model.model import Model


class OverBudgetError(LowvqError):
    """A trained model missed its budget. It is kept as `model`, since it may have taken minutes."""

    def __init__(self, message: str, model: Model) -> None:
        super().__init__(message)
        self.model = model
