import os

import pytest
from fresh import in_fresh_process

import sslice
from sslice._runtime import system

PROC = "../../../proc"  # from the folder of the control groups
V1 = "4:memory:/a/b\n2:cpu,cpuacct:/a/b\n1:cpuset:/\n"


@pytest.fixture
def root(tmp_path):
    def build(cgroup, files):
        for name, text in {f"{PROC}/self/cgroup": cgroup, **files}.items():
            path = (tmp_path / "sys/fs/cgroup" / name).resolve()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.fsencode(text))
        return str(tmp_path)

    return build


@pytest.mark.parametrize(
    ("cgroup", "files", "cpus"),
    [
        ("0::/\n", {"cpu.max": "100000 100000"}, 1),
        ("0::/\n", {"cpu.max": "20000 100000"}, 1),
        ("0::/\n", {"cpu.max": "max 100000"}, None),
        ("0::/a/b\n", {"a/b/cpu.max": "800000 100000", "a/cpu.max": "350000 100000"}, 3),
        (V1, {"cpu/a/b/cpu.cfs_quota_us": "-1", "cpu/a/b/cpu.cfs_period_us": "100000"}, None),
        (V1, {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),  # as Docker mounts it
        ("0::/a b: c\n", {"a b: c/cpu.max": "200000 100000"}, 2),
        ("0::/caf\udce9\n", {"caf\udce9/cpu.max": "200000 100000"}, 2),  # not UTF-8
        ("", {}, None),
    ],
)
def test_cpu_quota(root, cgroup, files, cpus):
    assert system.cpu_quota(root(cgroup, files)) == cpus


@pytest.mark.parametrize(
    ("cgroup", "files"),
    [
        ("0::/a/b\n", {"a/b/memory.max": "max", "a/memory.max": "4096"}),
        ("0::/a b\n", {"a b/memory.max": "8192", "a b/memory.high": "4096", "memory.high": "max"}),
        (V1, {"memory/a/b/memory.limit_in_bytes": "4096", "memory/memory.limit_in_bytes": str(2**63)}),
    ],
)
def test_memory_limit(root, cgroup, files):
    assert system.memory_limit(root(cgroup, files)) == 4096


@pytest.fixture
def find_limits(root):
    yield lambda cgroup, files: system.find_limits(root(cgroup, files))
    system.find_limits()


@pytest.mark.parametrize(
    ("cgroup", "files", "spare"),
    [
        ("0::/a\n", {"a/pids.max": "100\n", "a/pids.current": "93\n"}, 7),
        ("0::/a/b\n", {"a/b/pids.max": "max\n", "a/pids.max": "10\n", "a/pids.current": "12\n"}, -2),
        ("3:pids:/a\n", {"pids/a/pids.max": "50\n", "pids/a/pids.current": "41\n"}, 9),
        ("", {f"{PROC}/sys/kernel/threads-max": "90\n", f"{PROC}/loadavg": "0.2 0.1 0.1 1/80 112\n"}, 10),
        ("", {f"{PROC}/sys/kernel/pid_max": "85\n", f"{PROC}/loadavg": "0.2 0.1 0.1 1/80 112\n"}, 5),
    ],
)
def test_spare_threads(find_limits, cgroup, files, spare):
    find_limits(cgroup, files)
    assert system.spare_threads() == spare


@pytest.mark.parametrize(("overcommit", "binds"), [("0\n", False), ("2\n", True)])
def test_spare_bytes_where_the_kernel_does_not_overcommit(find_limits, overcommit, binds):
    files = {
        f"{PROC}/sys/vm/overcommit_memory": overcommit,
        f"{PROC}/meminfo": "MemTotal: 9000 kB\nCommitLimit:   5000 kB\nCommitted_AS:  4997 kB\n",
        f"{PROC}/self/status": "VmSize: 1 kB\nVmData: 1 kB\n",
    }
    find_limits("", files)
    assert (system.spare_bytes() == 3 << 10) == binds


def test_last_level_cache(root):
    folder = "../../devices/system/cpu/cpu0/cache"
    assert (
        system.last_level_cache(root("", {f"{folder}/index0/size": "48K", f"{folder}/index3/size": "8192K"}))
        == 8 << 20
    )


@pytest.mark.parametrize(
    ("name", "value", "nbytes"),
    [
        ("OMP_STACKSIZE", "1G", 1 << 30),
        ("OMP_STACKSIZE", " 10 m ", 10 << 20),
        ("OMP_STACKSIZE", "70000B", 70000),
        ("OMP_STACKSIZE", "large", 0),
        ("GOMP_STACKSIZE", "32", 32 << 10),
    ],
)
def test_openmp_stack_bytes(monkeypatch, name, value, nbytes):
    monkeypatch.setattr(os, "environ", {name: value})
    assert system.openmp_stack_bytes() == nbytes


@in_fresh_process(SSLICE_LAST_LEVEL_CACHE="123456")
def test_the_environment_replaces_the_size_of_the_cache():
    assert sslice.config().last_level_cache == 123456


def test_an_empty_cache_setting_is_no_setting(monkeypatch):
    monkeypatch.setenv("SSLICE_LAST_LEVEL_CACHE", "")
    assert system.last_level_cache_setting() is None


@pytest.mark.parametrize("text", ["0", "-1", "32M", "1e6", "1.5", str(2**40 + 1), "9" * 30])
def test_a_bad_cache_setting_is_named(monkeypatch, text):
    monkeypatch.setenv("SSLICE_LAST_LEVEL_CACHE", text)
    with pytest.raises(ValueError, match=f"SSLICE_LAST_LEVEL_CACHE='{text}' must be a whole number of bytes"):
        system.last_level_cache_setting()
