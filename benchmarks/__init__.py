"""Measurements of sslice, on Linux. Run ``python -m benchmarks --help`` from the repository's root.

cases, batches, pastes   what a case is, and the result that NumPy defines for it
workloads, data          the fixed cases, and their inputs
libraries/               how each library does a case
timing, worker, columns  how a call is timed, and a process for each library or build
leads, report            the fixed cases beside the peers, and their tables and chart
trials, draw             a case through one interface against one peer, and random ones

Each of the other modules is the command of its name, or a part of one.
"""
