"""Each module writes one table of the matrix. scripts/update-matrix runs them."""
