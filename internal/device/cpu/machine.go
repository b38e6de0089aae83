package cpu

// This file finds out what the host has. It reads the files of Linux, and keeps modest defaults for
// whatever a system does not tell.

import (
	"bufio"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"os"
	"path"
	"runtime"
	"slices"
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
		if len(fields) < 3 {
			continue
		}
		controllers := strings.Split(fields[1], ",")
		switch {
		case fields[1] == "":
			for dir := range groupDirectories(root, "", fields[2]) {
				m.limitProcessors(readNumbers(root, dir+"/cpu.max"))
				m.limitMemory(readNumbers(root, dir+"/memory.max"))
			}
		case slices.Contains(controllers, "cpu"):
			mount := "cpu" // a link, if it shares its hierarchy
			if !exists(root, path.Join(controlGroups, mount)) {
				mount = fields[1]
			}
			for dir := range groupDirectories(root, mount, fields[2]) {
				if quota := readNumbers(root, dir+"/cpu.cfs_quota_us"); len(quota) > 0 {
					m.limitProcessors(append(quota, readNumbers(root, dir+"/cpu.cfs_period_us")...))
				}
			}
		}
		if slices.Contains(controllers, "memory") {
			for dir := range groupDirectories(root, "memory", fields[2]) {
				m.limitMemory(readNumbers(root, dir+"/memory.limit_in_bytes"))
			}
		}
	}
}

// limitProcessors takes a quota and its period. It rounds up, so that all of the quota can be used.
func (m *machine) limitProcessors(share []float64) {
	if len(share) == 2 {
		m.processors = int(min(float64(m.processors), math.Ceil(share[0]/share[1])))
	}
}

func (m *machine) limitMemory(bytes []float64) {
	if len(bytes) > 0 && bytes[0] < float64(m.memory) {
		m.memory = int64(bytes[0])
	}
}

const controlGroups = "sys/fs/cgroup"

// groupDirectories yields the directory of a group, and those of its ancestors. A container may be
// told the whole path but see only the part below its own group, so the longest end that exists is taken.
func groupDirectories(root fs.FS, mount, group string) iter.Seq[string] {
	return func(yield func(string) bool) {
		top, rest := path.Join(controlGroups, mount), path.Clean("/" + group)[1:]
		for rest != "" && !exists(root, path.Join(top, rest)) {
			_, rest, _ = strings.Cut(rest, "/")
		}
		for dir := path.Join(top, rest); yield(dir) && dir != top; {
			dir = path.Dir(dir)
		}
	}
}

func exists(root fs.FS, name string) bool {
	_, err := fs.Stat(root, name)
	return err == nil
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
