"""One entry for each function of Elixir's library that generated code has."""
