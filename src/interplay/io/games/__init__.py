"""Games in files: Gambit's format, sheets, NumPy archives and typed matrices."""
