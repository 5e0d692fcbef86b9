"""From a model to a chip: what each frame costs, the C, and the C running in an emulator."""
