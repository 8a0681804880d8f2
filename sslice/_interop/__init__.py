"""Other libraries' arrays: NumPy, torch and DLPack."""
