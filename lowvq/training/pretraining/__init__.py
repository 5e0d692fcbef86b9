"""A base from hours of transcribed speech."""
