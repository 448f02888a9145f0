"""The CPU quota, read from copies of the files that Linux provides."""

import os
import sys

import pytest

from regretlab.running import threads

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")

V1, V2 = "cgroup cgroup rw,cpu,cpuacct", "cgroup2 cgroup2 rw"
NOT_UTF_8 = os.fsdecode(b"caf\xe9")

# A process's groups; a mount's root, folder and type; and the groups' quotas within that folder.
QUARTERS = {
    "a container": ("0::/", "/", "cgroup", V2, {".": 250}),
    "a parent's quota": ("0::/job/step", "/", "cgroup", V2, {"job": 250, "job/step": "max"}),
    "the least quota": ("0::/job/step", "/", "cgroup", V2, {"job": 500, "job/step": 250}),
    "version 1": ("3:cpu:/job", "/", "cpu", "cgroup none rw,cpu", {".": -1, "job": 250}),
    "two controllers": ("3:cpu,cpuacct:/job", "/", "cpu,cpuacct", V1, {"job": 250}),
    "the other order": ("3:cpuacct,cpu:/", "/", "x", "cgroup cgroup rw,cpuacct,cpu", {".": 250}),
    "a mount of a subgroup": ("3:cpu,cpuacct:/docker/a/b", "/docker/a", "cpu", V1, {"b": 250}),
    "a name that is not UTF-8": (f"0::/{NOT_UTF_8}", "/", "cgroup", V2, {NOT_UTF_8: 250}),
    "spaces and colons": ("0::/a b/c:d", "/a b", "my groups", V2, {"c:d": 250}),
}
UNLIMITED = {
    "no quota": ("0::/job", "/", "cgroup", V2, {"job": "max"}),
    "another group's quota": ("0::/job", "/", "cgroup", V2, {"other": 250}),
    "another controller": ("3:cpu:/", "/", "cpuset", "cgroup cgroup rw,cpuset", {".": 250}),
}


@pytest.mark.parametrize("name", QUARTERS | UNLIMITED)
def test_the_cores_are_those_of_the_quota(name, monkeypatch, tmp_path):
    own, root, folder, kind, quotas = (QUARTERS | UNLIMITED)[name]
    paths = " ".join(str(path).replace(" ", r"\040") for path in (root, tmp_path / folder))
    files = {
        "cgroup": f"4:memory:/{NOT_UTF_8}\n{own}",
        "mountinfo": f"1 0 8:1 / /{NOT_UTF_8} rw - ext4 x rw\n2 1 0:9 {paths} rw shared:4 - {kind}",
    }
    for group, quota in quotas.items():
        version_1 = {"cpu.cfs_quota_us": quota, "cpu.cfs_period_us": 1000}
        limits = {"cpu.max": f"{quota} 1000"} if kind == V2 else version_1
        files |= {f"{folder}/{group}/{file}": text for file, text in limits.items()}
    for file, text in files.items():
        path = tmp_path / ("proc" if file in ("cgroup", "mountinfo") else "") / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(f"{text}\n"))
    monkeypatch.setattr(threads, "_PROC", tmp_path / "proc")
    assert threads.available_cores() == (0.25 if name in QUARTERS else len(os.sched_getaffinity(0)))
