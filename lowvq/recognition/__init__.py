"""From samples to words: a stream, the recognizer, and batches of files."""
