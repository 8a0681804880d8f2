"""Other libraries' arrays. Nothing here imports torch or any other framework.

arrays        the way in: any object as a plain ndarray. Start reading here.
lists         nested lists of numbers
masks         missing values, which an ndarray would show as numbers
dtypes        the dtypes that NumPy lacks, and the holes in records
dlpack        DLPack in both directions, on top of NumPy's
capsule       the fields of a DLPack capsule that NumPy cannot set
ndarray       an ndarray over our own memory
pytorch       torch tensors as inputs, results and `out`
torch_modes   the modes of torch in which a call would give a wrong answer
untraced      keeps torch.compile out of the Python code that a call runs
types         names for the type stubs
"""
