package cpu

// This file finds out what the host has. It reads the files of Linux, and keeps modest defaults for
// whatever a system does not tell.

import (
	"bufio"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
)

type machine struct {
	name, vendor      string
	vendorID          uint32
	processors        int
	clockMHz          int
	memory, cacheSize int64
	cacheLine         int
}

func describeMachine() machine {
	// NumCPU counts the processors that the process's affinity allows.
	m := machine{
		name: runtime.GOARCH + " processor", vendor: "Unknown", processors: runtime.NumCPU(),
		clockMHz: 1000, memory: 4 << 30, cacheSize: 1 << 20, cacheLine: 64,
	}
	if runtime.GOOS == "linux" {
		m.read(os.DirFS("/"))
	}
	m.memory = min(m.memory, math.MaxInt/2)
	return m
}

func (m *machine) read(root fs.FS) {
	processor := firstRecord(root, "proc/cpuinfo")
	if name := processor["model name"]; name != "" {
		m.name, m.vendor = name, processor["vendor_id"]
	}
	switch m.vendor { // to its PCI id
	case "GenuineIntel":
		m.vendorID = 0x8086
	case "AuthenticAMD":
		m.vendorID = 0x1022
	case "":
		m.vendor = "Unknown"
	}
	const cpu0 = "sys/devices/system/cpu/cpu0/"
	if kHz := readNumbers(root, cpu0+"cpufreq/cpuinfo_max_freq"); len(kHz) > 0 {
		m.clockMHz = int(kHz[0] / 1000)
	} else if mHz := numbers(processor["cpu MHz"]); len(mHz) > 0 {
		m.clockMHz = int(math.Round(mHz[0]))
	}
	for level := 4; level >= 0; level-- {
		if kiB := readNumbers(root, fmt.Sprintf("%scache/index%d/size", cpu0, level)); len(kiB) > 0 {
			m.cacheSize = int64(kiB[0]) << 10
			break
		}
	}
	if size := readNumbers(root, cpu0+"cache/index0/coherency_line_size"); len(size) > 0 {
		m.cacheLine = int(size[0])
	}
	if kiB := numbers(firstRecord(root, "proc/meminfo")["MemTotal"]); len(kiB) > 0 {
		m.memory = int64(kiB[0]) << 10
	}
	m.readControlGroups(root)
}

// readControlGroups applies the limits of the process's control groups and their ancestors, in either
// version of the interface.
func (m *machine) readControlGroups(root fs.FS) {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // without it there are no limits
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && fields[1] != "memory" && !strings.Contains(","+fields[1]+",", ",cpu,") {
			continue
		}
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			dir := path.Join("sys/fs/cgroup", fields[1], group)
			quota, limit := dir+"/cpu.max", dir+"/memory.max"
			if fields[1] != "" {
				quota, limit = dir+"/cpu.cfs_quota_us", dir+"/memory.limit_in_bytes"
			}
			share := readNumbers(root, quota)
			if len(share) == 1 {
				share = append(share, readNumbers(root, dir+"/cpu.cfs_period_us")...)
			}
			if len(share) == 2 {
				m.processors = int(min(float64(m.processors), math.Ceil(share[0]/share[1])))
			}
			if bytes := readNumbers(root, limit); len(bytes) > 0 && bytes[0] < float64(m.memory) {
				m.memory = int64(bytes[0])
			}
			if group == "/" {
				break
			}
		}
	}
}

// firstRecord reads lines of "key: value" up to an empty one. The rest of cpuinfo is slow to produce.
func firstRecord(root fs.FS, name string) map[string]string {
	file, err := root.Open(name)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	record := map[string]string{}
	for lines := bufio.NewScanner(file); lines.Scan() && lines.Text() != ""; {
		key, value, _ := strings.Cut(lines.Text(), ":")
		record[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return record
}

func readNumbers(root fs.FS, name string) []float64 {
	text, _ := fs.ReadFile(root, name) // a missing file has no numbers
	return numbers(string(text))
}

// numbers returns the positive numbers that text starts with. "max" and -1 stand for no limit.
func numbers(text string) []float64 {
	var found []float64
	for word := range strings.FieldsSeq(text) {
		n, err := strconv.ParseFloat(strings.TrimSuffix(word, "K"), 64)
		if err != nil || n <= 0 {
			break
		}
		found = append(found, n)
	}
	return found
}
