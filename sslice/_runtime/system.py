"""What Linux says that this process may use: CPU time, memory and caches."""

import os
from collections.abc import Iterator


def _words(path: str) -> list[str]:
    try:
        with open(path) as file:
            return file.read().split()
    except OSError:
        return []


def _cgroup_folders(controller: str, root: str) -> Iterator[str]:
    """Our control group and its ancestors, in version 1 or 2: a limit on any of them binds us."""
    for line in _words(f"{root}/proc/self/cgroup"):
        _, _, membership = line.partition(":")
        controllers, _, path = membership.partition(":")
        if controllers and controller not in controllers.split(","):
            continue
        mount = f"{root}/sys/fs/cgroup/{controller if controllers else ''}"
        parts = path.split("/")
        for depth in range(len(parts)):
            yield mount + "/".join(parts[: depth + 1])


def cpu_quota(root: str = "") -> int | None:
    """The whole CPUs that the cgroup quota pays for, at least 1; None without a quota."""
    quotas = []
    for folder in _cgroup_folders("cpu", root):
        limit = _words(f"{folder}/cpu.max") or [
            word for name in ("quota", "period") for word in _words(f"{folder}/cpu.cfs_{name}_us")
        ]
        if len(limit) == 2 and limit[0].isdigit():
            quotas.append(max(1, int(limit[0]) // int(limit[1])))
    return min(quotas, default=None)


def memory_limit(root: str = "") -> int:
    """The machine's memory in bytes, or the cgroup's limit if that is less."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for folder in _cgroup_folders("memory", root):
        words = _words(f"{folder}/memory.max") + _words(f"{folder}/memory.limit_in_bytes")
        limits += [int(word) for word in words if word.isdigit()]
    return min(limits)


def last_level_cache(root: str = "") -> int:
    """The bytes in the largest cache that one core can reach. sysconf would add up a whole AMD socket."""
    folder = f"{root}/sys/devices/system/cpu/cpu0/cache"
    sizes = [word for index in range(5) for word in _words(f"{folder}/index{index}/size")]
    typical = 32 << 20
    return max((int(size.removesuffix("K")) << 10 for size in sizes), default=typical)


LAST_LEVEL_CACHE = last_level_cache()
