package compile

// This file writes what TREFOIL_DUMP asks for: a new directory for each build, and in it one for
// each kernel that is compiled.

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/trefoil-cl/trefoil/internal/atomicfile"
)

// Dump is a directory of files about a build or a kernel. A nil Dump writes nothing, and calls none
// of the functions that would make the text. It is safe for concurrent use.
type Dump struct {
	dir     string
	written atomic.Int32
	kernels sync.Map // of *Dump by name
}

var (
	dumpCount   atomic.Int32
	dumpFailure sync.Once
)

func newDump(name string) *Dump {
	root := os.Getenv("TREFOIL_DUMP")
	if root == "" {
		return nil
	}
	name = fileName(strings.Trim(strings.TrimSuffix(filepath.Base(name), ".cl"), "<>"))
	err := os.MkdirAll(root, 0o777)
	for err == nil {
		// An earlier process, or one in another container, may have had the same id.
		dir := filepath.Join(root, fmt.Sprintf("%d-%03d-%s", os.Getpid(), dumpCount.Add(1), name))
		if err = os.Mkdir(dir, 0o777); err == nil {
			return &Dump{dir: dir}
		} else if os.IsExist(err) {
			err = nil
		}
	}
	reportDumpFailure(err)
	return nil
}

// reportDumpFailure speaks once, and lets the build go on.
func reportDumpFailure(err error) {
	dumpFailure.Do(func() { fmt.Fprintf(os.Stderr, "trefoil: TREFOIL_DUMP: %v\n", err) })
}

// Dump returns the Dump for a kernel, which all its variants share; or nil if TREFOIL_DUMP was not
// set when the program was built.
func (p *Program) Dump(kernel string) *Dump {
	if p == nil || p.dump == nil {
		return nil
	}
	d, _ := p.dump.kernels.LoadOrStore(kernel, &Dump{dir: filepath.Join(p.dump.dir, "kernel-"+fileName(kernel))})
	return d.(*Dump)
}

// Write adds a file, with a number in front of its name so that a listing is in the order of writing.
func (d *Dump) Write(name string, text func() string) {
	if d != nil {
		d.put(fmt.Sprintf("%03d-%s", d.written.Add(1), fileName(name)), text)
	}
}

func (d *Dump) put(name string, text func() string) {
	if d == nil {
		return
	}
	path := filepath.Join(d.dir, name)
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = atomicfile.WriteFile(path, []byte(text()))
	}
	if err != nil {
		reportDumpFailure(err)
	}
}

// putHeaders keeps the headers' paths, but never outside the dump.
func (d *Dump) putHeaders(source Source) {
	if d == nil {
		return
	}
	headers := maps.Clone(source.Files)
	maps.Copy(headers, source.Headers)
	for path, text := range headers {
		d.put(filepath.Join("headers", filepath.Clean("/"+path)), func() string { return text })
	}
}

// fileName makes a name safe and short enough for any file system.
func fileName(name string) string {
	const maxLength = 120
	return strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-') {
			return r
		}
		return '_'
	}, name[:min(len(name), maxLength)])
}
