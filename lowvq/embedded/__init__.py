"""From a model to a chip: what each frame costs, the C, and the C running in an emulator."""

from lowvq.embedded.budget import Profile
from lowvq.embedded.exporting import export
from lowvq.embedded.profiling import profile

__all__ = ["Profile", "export", "profile"]
