"""Gives every value of the IR a type, and finds the tests that the types make needless."""
