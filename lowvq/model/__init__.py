"""Recipes, the model, and its file."""
