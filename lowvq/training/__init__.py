"""From typed words and labelled recordings to a model."""
