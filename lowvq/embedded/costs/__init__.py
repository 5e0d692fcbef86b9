"""What a model costs on a chip: counted, emulated, and set against a budget."""
