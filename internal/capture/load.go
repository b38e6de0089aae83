package capture

// This file reads the stored form, as an archive or unpacked. Captures come from strangers, so no
// size in one is trusted, and no name in one leads outside it.

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

const maxManifestBytes = 16 << 20

// IsArchive reports whether a file starts as a zip archive does.
func IsArchive(start string) bool {
	return strings.HasPrefix(start, "PK\x03\x04") || strings.HasPrefix(start, "PK\x05\x06")
}

// Is reports whether a path is meant for Load: a zip archive, a folder, or the launch.json in one.
func Is(name string) bool {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return err == nil && info.IsDir()
	}
	if extension := strings.ToLower(filepath.Ext(name)); extension == ".zip" || extension == ".json" {
		return true
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 4)
	n, _ := io.ReadFull(file, start) // a shorter file is no archive
	return IsArchive(string(start[:n]))
}

// Load reads a capture, whose files may have limit bytes in all.
func Load(name string, limit int64) (*Launch, error) {
	l, err := load(name, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return l, nil
}

func load(name string, limit int64) (*Launch, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, withoutPath(err)
	}
	folder, manifest := name, manifestName
	if !info.IsDir() {
		if !strings.EqualFold(filepath.Ext(name), ".json") {
			return Decode(file, info.Size(), limit)
		}
		folder, manifest = filepath.Dir(name), filepath.Base(name)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer root.Close()
	return read(root.FS(), manifest, limit)
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// Decode reads an archive of size bytes, whose files may have limit bytes in all.
func Decode(r io.ReaderAt, size, limit int64) (*Launch, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, errors.New("the capture is damaged or cut short: it is not a whole zip archive")
	}
	// Packing a folder puts the files one level down.
	var files fs.FS = archive
	if _, err := fs.Stat(archive, manifestName); err != nil {
		if found, _ := fs.Glob(archive, "*/"+manifestName); len(found) == 1 {
			if files, err = fs.Sub(archive, path.Dir(found[0])); err != nil {
				return nil, err
			}
		}
	}
	return read(files, manifestName, limit)
}

// unpacker reads files until the first error.
type unpacker struct {
	files       fs.FS
	limit, used int64
	err         error
}

func (u *unpacker) read(name string, most int64) []byte {
	if u.err != nil {
		return nil
	}
	data, err := u.readFile(name, most)
	u.used, u.err = u.used+int64(len(data)), err
	return data
}

func (u *unpacker) readFile(name string, most int64) ([]byte, error) {
	if !fs.ValidPath(name) {
		return nil, fmt.Errorf("'%s' is not the name of a file within the capture", name)
	}
	info, err := fs.Stat(u.files, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is missing", name)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, withoutPath(err))
	case !info.Mode().IsRegular(): // a pipe may never end
		return nil, fmt.Errorf("%s is not a regular file", name)
	case uint64(info.Size()) > uint64(u.limit-u.used):
		return nil, fmt.Errorf("with %s, the capture exceeds the device's %d MiB of memory", name, u.limit>>20)
	case info.Size() > most:
		return nil, fmt.Errorf("%s exceeds the limit of %d MiB", name, (most+1)>>20)
	}
	file, err := u.files.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, withoutPath(err))
	}
	defer file.Close()
	// Memory grows with what is really there. The byte beyond the end makes zip test its checksum.
	data, err := io.ReadAll(io.LimitReader(file, info.Size()+1))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", name, withoutPath(err))
	}
	return data, nil
}

func (u *unpacker) text(name string) string { return string(u.read(name, diag.MaxSourceBytes)) }

func (u *unpacker) texts(stored map[string]string) map[string]string {
	texts := map[string]string{}
	for name, file := range stored {
		texts[name] = u.text(file)
	}
	return texts
}

func (u *unpacker) unit(stored *storedUnit) Unit {
	unit := Unit{Options: stored.Options}
	unit.Source.Name = stored.Name
	switch {
	case (stored.IL == "") == (stored.Source == ""):
		u.err = fmt.Errorf(`unit '%s' needs one of "source" and "il"`, stored.Name)
	case stored.IL == "":
		unit.Source.Text, unit.Source.Headers, unit.Source.Files = u.text(stored.Source), u.texts(stored.Headers), u.texts(stored.Files)
	default:
		unit.IL, unit.Constants = []byte(u.text(stored.IL)), map[uint32][]byte{}
		for id, value := range stored.Constants {
			unit.Constants[id] = value
		}
	}
	return unit
}

func read(files fs.FS, manifestFile string, limit int64) (*Launch, error) {
	if _, err := fs.Stat(files, manifestFile); errors.Is(err, fs.ErrNotExist) {
		if inside, _ := fs.Glob(files, "*.zip"); len(inside) > 0 {
			return nil, fmt.Errorf("name one of the captures in it, such as %s", inside[0])
		}
		return nil, fmt.Errorf("this is not a capture: it has no %s", manifestFile)
	}
	u := &unpacker{files: files, limit: limit}
	text := u.read(manifestFile, maxManifestBytes)
	if u.err != nil {
		return nil, u.err
	}
	m, err := parseManifest(text)
	if err != nil {
		return nil, err
	}
	l := &Launch{Kernel: m.Kernel, Global: m.Global, Local: m.Local, Offset: m.Offset, Args: m.Args}
	l.Program.LinkOptions = m.LinkOptions
	for i := range m.Units {
		l.Program.Units = append(l.Program.Units, u.unit(&m.Units[i]))
	}
	for _, block := range m.Memory {
		l.Memory = append(l.Memory, Memory{u.read(block.File, limit), uint64(block.Address), block.Unwritten})
	}
	for _, stored := range m.Variables {
		v := Variable{Name: stored.Name, Address: uint64(stored.Address)}
		if stored.File != "" {
			v.Data = u.read(stored.File, limit)
		}
		l.Variables = append(l.Variables, v)
	}
	if u.err != nil {
		return nil, u.err
	}
	return l, l.Validate()
}

func parseManifest(text []byte) (*manifest, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	var m manifest
	if err := json.Unmarshal(text, &m.header); err != nil {
		return nil, explainJSON(text, err)
	}
	switch {
	case m.Format != formatName || m.Version < 1:
		return nil, fmt.Errorf(`this is not a capture: %s lacks "format": "%s" or its "version"`, manifestName, formatName)
	case m.Version > formatVersion:
		return nil, fmt.Errorf("the capture has format version %d, and this release reads up to %d; use a newer Trefoil",
			m.Version, formatVersion)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&m); err != nil {
		return nil, explainJSON(text, err)
	}
	return &m, nil
}

func explainJSON(text []byte, err error) error {
	line := func(offset int64) int {
		return 1 + bytes.Count(text[:min(max(offset-1, 0), int64(len(text)))], []byte("\n"))
	}
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: %w", manifestName, line(e.Offset), err)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && e.Field != "" {
		return fmt.Errorf(`%s:%d: "%s" cannot be this %s`, manifestName, line(e.Offset), e.Field, e.Value)
	} else if ok {
		return fmt.Errorf("this is not a capture: %s does not hold an object", manifestName)
	}
	return fmt.Errorf("%s: %s", manifestName, strings.TrimPrefix(err.Error(), "json: "))
}
