"""Recipes and targets, as TOML files."""
