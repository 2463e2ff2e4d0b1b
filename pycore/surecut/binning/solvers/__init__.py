"""The solvers behind the public tasks. They trust their input, which is whitened and merged."""
