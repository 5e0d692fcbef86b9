"""What a model listens for: spelling to phones, and the word graph."""
