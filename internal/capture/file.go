package capture

// This file writes the stored form: a zip archive of launch.json and the files that it names. Users
// attach captures to bug reports, so every later release must go on reading version 1.

import (
	"archive/zip"
	"compress/flate"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/trefoil-cl/trefoil/internal/atomicfile"
)

const (
	manifestName  = "launch.json"
	formatName    = "trefoil-capture"
	formatVersion = 1
)

// header is the same in every version.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type manifest struct {
	header
	Kernel      string           `json:"kernel"`
	Global      []uint64         `json:"global"`
	Local       []uint64         `json:"local,omitempty"`
	Offset      []uint64         `json:"offset,omitempty"`
	Units       []storedUnit     `json:"units"`
	LinkOptions string           `json:"linkOptions,omitempty"`
	Args        []Arg            `json:"args"`
	Memory      []storedMemory   `json:"memory,omitempty"`
	Variables   []storedVariable `json:"variables,omitempty"`
}

type storedUnit struct {
	Name      string            `json:"name"`
	Source    string            `json:"source,omitempty"`
	IL        string            `json:"il,omitempty"`
	Options   string            `json:"options"`
	Constants map[uint32]Bytes  `json:"constants,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`
	Files     map[string]string `json:"files,omitempty"`
}

type storedMemory struct {
	File      string  `json:"file"`
	Address   address `json:"address,omitempty"`
	Unwritten bool    `json:"unwritten,omitempty"`
}

type storedVariable struct {
	Name    string  `json:"name"`
	File    string  `json:"file,omitempty"`
	Address address `json:"address,omitempty"`
}

// address is stored as text, since many readers of JSON round large numbers.
type address uint64

func (a address) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%#x", uint64(a)), nil }

func (a *address) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 0, 64)
	*a = address(n)
	return err
}

// packer gathers the files of an archive.
type packer struct {
	files   map[string][]byte
	invalid string // a name or option that JSON would change
}

// add returns a name that is new and safe on any system, and like the one given.
func (p *packer) add(folder, name string, data []byte) string {
	name = strings.Trim(safeName(path.Base(name)), "_.")
	if name == "" {
		name = "file"
	}
	file := folder + "/" + name
	for n := 2; p.taken(file); n++ {
		file = fmt.Sprintf("%s/%d-%s", folder, n, name)
	}
	p.files[file] = data
	return file
}

func (p *packer) taken(file string) bool {
	for other := range p.files {
		if strings.EqualFold(other, file) {
			return true
		}
	}
	return false
}

// safeName makes text fit for a file's name on any system.
func safeName(text string) string {
	const longest = 120
	text = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, text)
	return text[:min(len(text), longest)]
}

func (p *packer) text(s string) string {
	if !utf8.ValidString(s) {
		p.invalid = s
	}
	return s
}

func (p *packer) addHeaders(headers map[string]string) map[string]string {
	stored := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		stored[p.text(name)] = p.add("include", name, []byte(headers[name]))
	}
	return stored
}

func (p *packer) addUnit(u *Unit) storedUnit {
	stored := storedUnit{Name: p.text(u.Source.Name), Options: p.text(u.Options), Constants: map[uint32]Bytes{}}
	stem := strings.TrimSuffix(u.Source.Name, path.Ext(u.Source.Name))
	if stem = strings.Trim(stem, "<>"); stem == "" {
		stem = "source"
	}
	if u.IL != nil {
		stored.IL = p.add("program", stem+".spv", u.IL)
	} else {
		stored.Source = p.add("program", stem+".cl", []byte(u.Source.Text))
	}
	for id, value := range u.Constants {
		stored.Constants[id] = value
	}
	stored.Headers, stored.Files = p.addHeaders(u.Source.Headers), p.addHeaders(u.Source.Files)
	return stored
}

func (p *packer) addLaunch(l *Launch) *manifest {
	m := &manifest{
		header: header{formatName, formatVersion}, Kernel: p.text(l.Kernel), Global: l.Global, Local: l.Local, Offset: l.Offset,
		LinkOptions: p.text(l.Program.LinkOptions), Args: append([]Arg{}, l.Args...),
	}
	for i := range l.Program.Units {
		m.Units = append(m.Units, p.addUnit(&l.Program.Units[i]))
	}
	for i, block := range l.Memory {
		file := fmt.Sprintf("memory/%d.bin", i)
		p.files[file] = block.Data
		m.Memory = append(m.Memory, storedMemory{file, address(block.Address), block.Unwritten})
	}
	for _, v := range l.Variables {
		stored := storedVariable{Name: p.text(v.Name), Address: address(v.Address)}
		if len(v.Data) > 0 {
			stored.File = p.add("variables", v.Name+".bin", v.Data)
		}
		m.Variables = append(m.Variables, stored)
	}
	return m
}

// Encode writes the stored form. The same launch gives the same bytes.
func (l *Launch) Encode(w io.Writer) error {
	if err := l.Validate(); err != nil {
		return err
	}
	p := packer{files: map[string][]byte{}}
	m := p.addLaunch(l)
	if p.invalid != "" {
		return fmt.Errorf("%q is not UTF-8, as names and options in a capture must be", p.invalid)
	}
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	create := func(name string) (io.Writer, error) {
		const firstDay = 1<<5 | 1 // of 1980; some programs refuse the zero date
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, ModifiedDate: firstDay})
	}
	file, err := create(manifestName)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(file)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(m); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		if file, err = create(name); err == nil {
			_, err = file.Write(p.files[name])
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// Save writes the stored form to a file all at once, so that a failure leaves the old one.
func (l *Launch) Save(path string) error { return atomicfile.Write(path, l.Encode) }
