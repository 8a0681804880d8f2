"""Everything that knows the operating system: its limits, clock, pages, threads and CPUs.

A function that takes a `root` reads /proc and /sys below that folder, so that tests can supply both.
"""

from libc.limits cimport LLONG_MAX
from libc.signal cimport SIGBUS, SIGFPE, SIGILL, SIGSEGV
from libc.stdlib cimport strtoll
from libc.string cimport strlen, strstr
from posix.fcntl cimport O_CLOEXEC, O_RDONLY
from posix.fcntl cimport open as open_file
from posix.mman cimport MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE, madvise, mmap, munmap
from posix.resource cimport PRIO_PROCESS, RLIMIT_AS, RLIMIT_DATA, getpriority, getrlimit, rlim_t, rlimit
from posix.signal cimport SIG_SETMASK, sigdelset, sigfillset, sigset_t
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec
from posix.unistd cimport close, getpid, read, usleep

import os
import re


cdef extern from "platform.h" nogil:
    const int MADV_HUGEPAGE
    const int RLIMIT_NPROC
    ctypedef struct cpu_set_t:
        pass
    struct sched_param:
        int sched_priority
    bint thread_exists(int)
    int sched_getscheduler(int)
    int sched_getparam(int, sched_param*)
    int sched_getaffinity(int, size_t, cpu_set_t*)
    int sched_setaffinity(int, size_t, cpu_set_t*)
    int CPU_COUNT(cpu_set_t*)
    void CPU_ZERO(cpu_set_t*)
    void CPU_SET(int, cpu_set_t*)
    void CPU_CLR(int, cpu_set_t*)
    void CPU_OR(cpu_set_t*, cpu_set_t*, cpu_set_t*)

cdef extern from "<pthread.h>" nogil:
    const int PTHREAD_CREATE_DETACHED
    ctypedef struct pthread_attr_t:
        pass
    int pthread_attr_init(pthread_attr_t*)
    int pthread_attr_destroy(pthread_attr_t*)
    int pthread_attr_getstacksize(pthread_attr_t*, size_t*)
    int pthread_attr_setstacksize(pthread_attr_t*, size_t)
    int pthread_attr_setdetachstate(pthread_attr_t*, int)
    int pthread_attr_setaffinity_np(pthread_attr_t*, size_t, cpu_set_t*)
    int pthread_sigmask(int, sigset_t*, sigset_t*)
    int pthread_create(ThreadHandle*, pthread_attr_t*, Routine, void*)

cdef enum:
    # A thread that waits for another's exit sleeps this long between looks, about as long as an exit takes.
    NAP_US = 20
    # Every count that we read from /proc lies within this many bytes of its file's start.
    FILE_START_BYTES = 4096
    # At most this many nested control groups are watched for a limit on threads. Systems have one or two.
    MOST_GROUP_LIMITS = 8

# A cache size above this is refused: none is so large, and the planner can multiply it without overflow.
cdef object LARGEST_CACHE = 1 << 40

cdef struct GroupLimit:
    long long most_threads
    const char* count_path

# What `find_limits` found.
cdef list kept_paths = []  # keeps the strings below alive
cdef const char* status_path
cdef const char* load_path
cdef const char* commit_path  # NULL unless the kernel refuses to overcommit memory
cdef long long most_system_threads
cdef GroupLimit group_limits[MOST_GROUP_LIMITS]
cdef int group_limit_count

cdef size_t page = os.sysconf("SC_PAGE_SIZE")
cdef cpu_set_t process_cpus  # beyond the main thread's


# Limits and sizes that are read once.

def _text(path):
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())  # it may hold a path, which is any bytes
    except OSError:
        return ""


def _words(path):
    return _text(path).split()


def _numbers(path):
    return [int(word) for word in _words(path) if word.isdigit()]


def _cgroup_folders(controller, root):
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


def cpu_quota(root=""):
    """The whole CPUs that the cgroup quota pays for, at least 1; None without a quota."""
    quotas = []
    for folder in _cgroup_folders("cpu", root):
        limit = _words(f"{folder}/cpu.max") or [
            word for name in ("quota", "period") for word in _words(f"{folder}/cpu.cfs_{name}_us")
        ]
        if len(limit) == 2 and limit[0].isdigit():
            quotas.append(max(1, int(limit[0]) // int(limit[1])))
    return min(quotas, default=None)


def memory_limit(root=""):
    """The machine's memory in bytes, or the cgroup's limit if that is less."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for folder in _cgroup_folders("memory", root):
        for name in ("max", "high", "limit_in_bytes"):
            limits += _numbers(f"{folder}/memory.{name}")
    return min(limits)


def last_level_cache(root=""):
    """The bytes in the largest cache that one core can reach. sysconf would add up a whole AMD socket."""
    folder = f"{root}/sys/devices/system/cpu/cpu0/cache"
    sizes = [word for index in range(5) for word in _words(f"{folder}/index{index}/size")]
    typical = 32 << 20
    return max((int(size.removesuffix("K")) << 10 for size in sizes), default=typical)


def last_level_cache_setting():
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


def openmp_stack_bytes():
    """The stack that the environment gives to OpenMP's workers, or 0 for the system's default."""
    shifts = {"b": 0, "": 10, "k": 10, "m": 20, "g": 30}
    for name in ("OMP_STACKSIZE", "GOMP_STACKSIZE", "OMP_STACKSIZE_ALL"):
        if size := re.fullmatch(r"\s*\+?(\d{1,20})\s*([bkmg]?)\s*", os.environ.get(name, "").lower()):
            return min(max(int(size[1]) << shifts[size[2]], 1), 1 << 62)
    return 0


cdef const char* keep_path(path) except NULL:
    cdef bytes encoded = os.fsencode(path)
    kept_paths.append(encoded)
    return encoded


def find_limits(root=""):
    """Note the limits that can stop a thread from starting, and the files that count what is in use."""
    global status_path, load_path, commit_path, most_system_threads, group_limit_count
    status_path = keep_path(f"{root}/proc/self/status")
    load_path = keep_path(f"{root}/proc/loadavg")

    commit_path = NULL
    if _numbers(f"{root}/proc/sys/vm/overcommit_memory") == [2]:
        commit_path = keep_path(f"{root}/proc/meminfo")

    kernel = f"{root}/proc/sys/kernel"
    kernel_limits = _numbers(f"{kernel}/threads-max") + _numbers(f"{kernel}/pid_max")
    most_system_threads = min(kernel_limits, default=LLONG_MAX)

    group_limit_count = 0
    for folder in _cgroup_folders("pids", root):
        limit = _numbers(f"{folder}/pids.max")
        if limit and group_limit_count < MOST_GROUP_LIMITS:
            group_limits[group_limit_count].most_threads = limit[0]
            group_limits[group_limit_count].count_path = keep_path(f"{folder}/pids.current")
            group_limit_count += 1


find_limits()
LAST_LEVEL_CACHE = last_level_cache_setting() or last_level_cache()


# What is left under the limits of this moment.

cdef long long number_after(const char* label, const char* path, long long otherwise) noexcept nogil:
    """Return the number that follows `label` in a file, or `otherwise` if that cannot be read."""
    cdef char text[FILE_START_BYTES]
    cdef int descriptor = open_file(path, O_RDONLY | O_CLOEXEC)
    if descriptor < 0:
        return otherwise
    cdef Py_ssize_t length = read(descriptor, text, sizeof(text) - 1)
    close(descriptor)
    if length <= 0:
        return otherwise
    text[length] = 0
    cdef const char* found = strstr(text, label)
    if not found:
        return otherwise
    return strtoll(found + strlen(label), NULL, 10)


cdef long long resource_limit(int resource) noexcept nogil:
    """Return LLONG_MAX if there is none."""
    cdef rlimit limit
    if getrlimit(resource, &limit) != 0:
        return LLONG_MAX
    return min(limit.rlim_cur, <rlim_t>LLONG_MAX)


cdef long long bytes_below(long long limit, const char* label, const char* path) noexcept nogil:
    """Return what is left of `limit`, given a file of the KiB in use. Without one, nothing is left."""
    if limit == LLONG_MAX:
        return LLONG_MAX
    return limit - 1024 * number_after(label, path, limit // 1024)


cpdef long long spare_bytes() noexcept nogil:
    """Return how much more memory this process may map. Where there is no limit, no file is read."""
    cdef long long address_space = bytes_below(resource_limit(RLIMIT_AS), "VmSize:", status_path)
    cdef long long writable = bytes_below(resource_limit(RLIMIT_DATA), "VmData:", status_path)
    cdef long long spare = min(address_space, writable)
    if commit_path:
        commit_limit = 1024 * number_after("CommitLimit:", commit_path, 0)
        spare = min(spare, bytes_below(commit_limit, "Committed_AS:", commit_path))
    return spare


cpdef long long spare_threads() noexcept nogil:
    """Return how many more threads may start.

    Linux publishes no count of one user's threads, so the whole system's count stands in for it.
    """
    cdef long long limit = min(resource_limit(RLIMIT_NPROC), most_system_threads)
    cdef long long spare = limit - number_after("/", load_path, 0)  # as in "0.20 0.18 0.12 1/80 11206"
    for i in range(group_limit_count):
        in_use = number_after("", group_limits[i].count_path, 0)
        spare = min(spare, group_limits[i].most_threads - in_use)
    return spare


# Time.

cdef long long now_ns() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec * 1_000_000_000LL + now.tv_nsec


cdef void nap() noexcept nogil:
    usleep(NAP_US)


# Pages.

cdef size_t page_bytes() noexcept nogil:
    return page


cdef char* map_pages(size_t nbytes, size_t boundary) noexcept nogil:
    """Map `nbytes` from a multiple of `boundary`, and one page before them. Return NULL if that is refused.

    Both sizes are whole pages. The system aligns only to a page, so this maps too much and trims both ends.
    """
    cdef char* mapped = <char*>mmap(
        NULL, boundary + nbytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0
    )
    if mapped == MAP_FAILED:
        return NULL
    cdef char* data = <char*>((<size_t>mapped + boundary) & -boundary)
    munmap(mapped, data - page - mapped)
    munmap(data + nbytes, mapped + boundary - data)
    madvise(data - page, page + nbytes, MADV_HUGEPAGE)
    return data


cdef void unmap_pages(char* data, size_t nbytes) noexcept nogil:
    munmap(data - page, page + nbytes)


# Threads.

cdef size_t default_stack_bytes() noexcept nogil:
    cdef pthread_attr_t attributes
    cdef size_t stack_bytes = 0
    pthread_attr_init(&attributes)
    pthread_attr_getstacksize(&attributes, &stack_bytes)
    pthread_attr_destroy(&attributes)
    return stack_bytes


cdef bint start_thread(Routine routine, size_t stack_bytes) noexcept nogil:
    """Start a thread that nobody joins, and return whether the system allowed it."""
    cdef pthread_attr_t attributes
    pthread_attr_init(&attributes)
    pthread_attr_setstacksize(&attributes, stack_bytes)
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED)

    # With only a pinned caller's CPU, the thread could not run until that caller paused.
    cdef cpu_set_t allowed = shared_cpus(0)
    if CPU_COUNT(&allowed):
        pthread_attr_setaffinity_np(&attributes, sizeof(allowed), &allowed)

    # The thread inherits a mask that blocks every signal but its own faults, which a crash handler needs.
    cdef sigset_t blocked, previous
    cdef int[4] faults = [SIGBUS, SIGFPE, SIGILL, SIGSEGV]
    sigfillset(&blocked)
    for fault in faults:
        sigdelset(&blocked, fault)

    cdef ThreadHandle handle
    pthread_sigmask(SIG_SETMASK, &blocked, &previous)
    cdef bint started = pthread_create(&handle, &attributes, routine, NULL) == 0
    pthread_sigmask(SIG_SETMASK, &previous, NULL)
    pthread_attr_destroy(&attributes)
    return started


cdef void await_exit(int thread, long long deadline_ns) noexcept nogil:
    """Wait until the kernel no longer counts a thread that is ending, which is later than a join returns."""
    while now_ns() < deadline_ns and thread_exists(thread):
        nap()


cdef long long priority_of(int thread) noexcept nogil:
    """Return a number that two threads share if their policy, real-time priority and nice value agree."""
    cdef sched_param parameters = sched_param(0)
    cdef long long policy = sched_getscheduler(thread)
    if policy:
        sched_getparam(thread, &parameters)
    return (policy * 256 + parameters.sched_priority) * 256 + getpriority(PRIO_PROCESS, thread)


# CPUs.

cdef cpu_set_t shared_cpus(int caller) noexcept nogil:
    """Return the CPUs of the process and of a caller, which is this thread if 0."""
    cdef cpu_set_t allowed = process_cpus
    cdef cpu_set_t more
    cdef int[2] threads = [getpid(), caller]
    for thread in threads:
        if sched_getaffinity(thread, sizeof(more), &more) == 0:
            CPU_OR(&allowed, &allowed, &more)
    return allowed


cdef int own_cpu_count() noexcept nogil:
    """Return the CPUs that this thread may run on, or 0 if the system does not say."""
    cdef cpu_set_t allowed
    return CPU_COUNT(&allowed) if sched_getaffinity(0, sizeof(allowed), &allowed) == 0 else 0


cdef void add_process_cpu(int cpu) noexcept nogil:
    CPU_SET(cpu, &process_cpus)


cdef void reset_affinity(int thread, int caller) noexcept nogil:
    cdef cpu_set_t allowed = shared_cpus(caller)
    sched_setaffinity(thread, sizeof(allowed), &allowed)


cdef void move_to_cpu(int thread, int cpu) noexcept nogil:
    """Keep a thread on one CPU until `reset_affinity`."""
    cdef cpu_set_t allowed
    CPU_ZERO(&allowed)
    CPU_SET(cpu, &allowed)
    sched_setaffinity(thread, sizeof(allowed), &allowed)


cdef void leave_cpu(int cpu) noexcept nogil:
    """Move this thread to another CPU if it is on that one."""
    cdef cpu_set_t allowed, others
    if current_cpu() == cpu and sched_getaffinity(0, sizeof(allowed), &allowed) == 0:
        others = allowed
        CPU_CLR(cpu, &others)
        if sched_setaffinity(0, sizeof(others), &others) == 0:
            sched_setaffinity(0, sizeof(allowed), &allowed)


cdef void call_keeping_affinity(int (*function)() noexcept nogil) noexcept nogil:
    cdef cpu_set_t allowed
    cdef bint known = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
    function()
    if known:
        sched_setaffinity(0, sizeof(allowed), &allowed)
