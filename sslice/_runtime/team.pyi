OPENMP: bool
