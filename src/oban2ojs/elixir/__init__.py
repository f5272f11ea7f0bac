"""Elixir source to plain terms. The only user of tree-sitter."""
