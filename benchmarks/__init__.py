"""Measurements of sslice, on Linux. Run ``python -m benchmarks --help`` from the repository's root.

cases, workloads, data        what a case is, the 75 fixed ones, and their inputs
libraries/                    how each library does a case
timing, worker                how a call is timed, and a process for each library
leads, report                 the fixed cases beside the peers, and their tables and chart
trials, draw                  a case through one interface against one peer, and random ones
calls, host, threads, sweep   the other commands
"""
