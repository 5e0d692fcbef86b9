"""What the trainers learn from: takes, their features, their alignment, and augmented batches."""
