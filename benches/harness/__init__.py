"""Runs mls and its peers on the same data, and prints how they compare."""
