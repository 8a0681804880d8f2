"""What Linux says that this process may use: CPU time, memory, stacks and caches."""

import os
import re
from collections.abc import Iterator

# No cache is this large, and the planner can multiply it without overflow.
LARGEST_CACHE = 1 << 40


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())  # it may hold a path, which is any bytes
    except OSError:
        return ""


def _words(path: str) -> list[str]:
    return _text(path).split()


def _cgroup_folders(controller: str, root: str) -> Iterator[str]:
    """Our control group and its ancestors, in version 1 or 2: a limit on any of them binds us."""
    for line in filter(None, _text(f"{root}/proc/self/cgroup").split("\n")):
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
        for name in ("max", "high", "limit_in_bytes"):
            limits += [int(word) for word in _words(f"{folder}/memory.{name}") if word.isdigit()]
    return min(limits)


def last_level_cache(root: str = "") -> int:
    """The bytes in the largest cache that one core can reach. sysconf would add up a whole AMD socket."""
    folder = f"{root}/sys/devices/system/cpu/cpu0/cache"
    sizes = [word for index in range(5) for word in _words(f"{folder}/index{index}/size")]
    typical = 32 << 20
    return max((int(size.removesuffix("K")) << 10 for size in sizes), default=typical)


def openmp_stack_bytes() -> int:
    """The stack that the environment gives to OpenMP's workers, or 0 for the system's default."""
    shifts = {"b": 0, "": 10, "k": 10, "m": 20, "g": 30}
    for name in ("OMP_STACKSIZE", "GOMP_STACKSIZE", "OMP_STACKSIZE_ALL"):
        if size := re.fullmatch(r"\s*\+?(\d{1,20})\s*([bkmg]?)\s*", os.environ.get(name, "").lower()):
            return min(max(int(size[1]) << shifts[size[2]], 1), 1 << 62)
    return 0


def last_level_cache_setting() -> int | None:
    """The bytes that SSLICE_LAST_LEVEL_CACHE gives in place of the system's figure, if it is set."""
    text = os.environ.get("SSLICE_LAST_LEVEL_CACHE", "").strip()
    if not text:
        return None
    if not re.fullmatch(r"[0-9]{1,20}", text) or not 1 <= int(text) <= LARGEST_CACHE:
        raise ValueError(
            f"SSLICE_LAST_LEVEL_CACHE={text!r} must be a whole number of bytes from 1 to 2**40, "
            f"such as {32 << 20} for 32 MiB"
        )
    return int(text)


LAST_LEVEL_CACHE = last_level_cache_setting() or last_level_cache()
