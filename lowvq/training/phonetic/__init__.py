"""A vocabulary on a base: from spelling alone, or fine-tuned on takes."""
