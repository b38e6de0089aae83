package cpu

// These tests check how the device learns of its machine, and the settings that override that.

import (
	"testing"
	"testing/fstest"
)

func TestMachineHonoursControlGroups(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"version 2": {
			"proc/self/cgroup":             "0::/a/b\n",
			"sys/fs/cgroup/a/b/cpu.max":    "max 100000\n",
			"sys/fs/cgroup/a/b/memory.max": "1048576\n",
			"sys/fs/cgroup/a/cpu.max":      "250000 100000\n",
			"sys/fs/cgroup/a/memory.max":   "max\n",
		},
		"version 2, in a namespace, with the least limit innermost": {
			"proc/self/cgroup":         "0::/a\n",
			"sys/fs/cgroup/a/cpu.max":  "20100 10000\n",
			"sys/fs/cgroup/cpu.max":    "800000 100000\n",
			"sys/fs/cgroup/memory.max": "1048576\n",
		},
		"version 1, nested in a container": {
			"proc/self/cgroup":                                 "3:cpuacct,cpu:/docker/x/inner\n2:memory:/docker/x/inner\n0::/\n",
			"sys/fs/cgroup/cpu/cpu.cfs_quota_us":               "-1\n",
			"sys/fs/cgroup/cpu/cpu.cfs_period_us":              "100000\n",
			"sys/fs/cgroup/cpu/inner/cpu.cfs_quota_us":         "300000\n",
			"sys/fs/cgroup/cpu/inner/cpu.cfs_period_us":        "100000\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes":       "9223372036854771712\n",
			"sys/fs/cgroup/memory/inner/memory.limit_in_bytes": "1048576\n",
		},
		"version 1": {
			"proc/self/cgroup":                            "3:cpu,cpuacct:/docker/x\n2:memory:/docker/x\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us":  "150000\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "50000\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes":  "1048576\n",
		},
	} {
		files["proc/cpuinfo"] = "vendor_id\t: AuthenticAMD\nmodel name\t: Chip: 9\ncpu MHz\t\t: 2999.9\n\nmodel name\t: other\n"
		files["proc/meminfo"] = "MemTotal:       16000000 kB\n"
		files["sys/devices/system/cpu/cpu0/cache/index2/size"] = "512K\n"
		root := fstest.MapFS{}
		for path, text := range files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		got := machine{processors: 64}
		got.read(root)
		if want := (machine{"Chip: 9", "AuthenticAMD", 0x1022, 3, 3000, 1 << 20, 512 << 10, 0}); got != want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestEnvironmentOverrides(t *testing.T) {
	t.Setenv("TREFOIL_THREADS", "7")
	t.Setenv("TREFOIL_ISA", "interp")
	if info := New(Options{}).Info(); info.ComputeUnits != 7 || info.Target != "interp" {
		t.Errorf("%+v", info)
	}
	if info := New(Options{Threads: 2, Target: Targets()[0]}).Info(); info.ComputeUnits != 2 || info.Target != Targets()[0] {
		t.Errorf("%+v", info)
	}
}

func TestMemorySetting(t *testing.T) {
	all := New(Options{}).Info().GlobalMemory
	for text, want := range map[string]int64{"300": 300 << 20, "2G": all, "1": all, "999999999": all} {
		t.Setenv("TREFOIL_MEMORY_MIB", text)
		if info := New(Options{}).Info(); info.GlobalMemory != want || info.MaxAlloc > want/2 {
			t.Errorf("%s: %d bytes of memory, %d in one buffer; want %d", text, info.GlobalMemory, info.MaxAlloc, want)
		}
	}
}
