package compile

// This file finds the headers that a source includes, and remembers their text.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/pp"
)

type headerFinder struct {
	source  Source
	dirs    []string
	read    map[string]string // the files found so far
	missing []string          // the paths tried in vain
}

func newHeaderFinder(source Source, options *Options) *headerFinder {
	return &headerFinder{source: source, dirs: options.IncludeDirs, read: map[string]string{}}
}

// find tries the embedded headers; then, for a quoted name, the directory of the file that asks;
// then the -I directories; and last the working directory, as other platforms do.
func (h *headerFinder) find(include pp.Include) (pp.Source, error) {
	name := strings.ReplaceAll(include.Name, `\`, "/") // as programs written on Windows have it
	var beside []string
	if !include.Angled && !strings.HasPrefix(include.From, "<") {
		beside = []string{filepath.Dir(include.From)}
	}
	if len(h.source.Headers) > 0 {
		for _, dir := range append(beside, ".") {
			if header, ok := h.embedded(filepath.Join(dir, name)); ok {
				return header, nil
			}
		}
	}
	dirs := slices.Compact(slices.Concat(beside, h.dirs, []string{"."}))
	if filepath.IsAbs(name) {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if text, err := h.file(path); !errors.Is(err, fs.ErrNotExist) {
			return pp.Source{Name: path, Text: text}, err
		}
		h.missing = append(h.missing, path)
	}
	if filepath.IsAbs(name) {
		return pp.Source{}, fs.ErrNotExist
	}
	return pp.Source{}, notFoundIn(dirs)
}

func (h *headerFinder) embedded(path string) (pp.Source, bool) {
	if text, ok := h.source.Headers[path]; ok {
		return pp.Source{Name: path, Text: text}, true
	}
	var found pp.Source
	for name, text := range h.source.Headers {
		if filepath.Join(".", name) == path && name > found.Name {
			found = pp.Source{Name: name, Text: text}
		}
	}
	return found, found.Name != ""
}

func (h *headerFinder) file(path string) (text string, err error) {
	text, ok := h.read[path]
	switch {
	case ok:
		return text, nil
	case h.source.Files == nil:
		if text, err = readHeader(h.source.FS, path); err != nil {
			return "", err
		}
	default:
		if text, ok = h.source.Files[path]; !ok {
			return "", fs.ErrNotExist
		}
	}
	h.read[path] = text
	return text, nil
}

func readHeader(files fs.FS, path string) (string, error) {
	stat, read := os.Stat, os.ReadFile
	if files != nil {
		path = filepath.ToSlash(path)
		stat = func(path string) (fs.FileInfo, error) { return fs.Stat(files, path) }
		read = func(path string) ([]byte, error) { return fs.ReadFile(files, path) }
	}
	switch info, err := stat(path); {
	case err != nil || info.IsDir():
		return "", fs.ErrNotExist
	case !info.Mode().IsRegular(): // a device or a pipe may never end
		return "", fmt.Errorf("%s is not a regular file", path)
	case info.Size() > pp.MaxSourceBytes:
		return "", fmt.Errorf("%s exceeds the limit of %d MiB", path, pp.MaxSourceBytes>>20)
	}
	text, err := read(path)
	return string(text), err
}

// notFoundIn is an fs.ErrNotExist that lists the directories searched.
type notFoundIn []string

func (dirs notFoundIn) Error() string {
	return "looked in '" + strings.Join(dirs, "', '") + "'; add a directory with -I"
}

func (notFoundIn) Unwrap() error { return fs.ErrNotExist }
