# Only Cython imports this module.
