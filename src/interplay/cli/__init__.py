"""The `interplay` command: a module per verb, each a thin call into the library."""
