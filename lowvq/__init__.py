"""A noise-robust word recogniser for microcontrollers."""
