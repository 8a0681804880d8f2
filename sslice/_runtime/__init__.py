"""What the process lends us: memory, threads and the limits on both.

Imports point down this list. docs/threads-design.md explains the threads.

    memory    aligned buffers, and the cache of freed ones
    threads   `run_tiles`, the engine's way in: asks the policy, applies the limits, and reads the clock
    policy    how many threads a job earns, from nothing but the times that it is told
    team      the workers, and the hand-off of tiles to them
    openmp    OpenMP's settings and its region; the only module that is linked to it
    system    everything that knows the operating system
    reports   the records that `memory()` and `config()` return
"""
