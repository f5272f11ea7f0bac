"""The data that the stages hand each other. Imports nothing else of the project."""
