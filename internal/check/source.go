package check

// This file finds the line of source behind a site.

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// sourceLine returns the name of a site's file, and the text of its line if that is known.
func sourceLine(program *compile.Program, s site) (file, line string) {
	// Units from the API all have one name, so that which defines the function comes first.
	units := slices.Clone(program.Units)
	if i := slices.IndexFunc(units, func(u *compile.Unit) bool {
		f := u.Module.Func(s.function.Name)
		return f != nil && f.Defined()
	}); i > 0 {
		units[0], units[i] = units[i], units[0]
	}
	if file = s.pos.File(); s.pos == 0 && len(units) > 0 {
		return units[0].Source.Name, ""
	}
	for _, u := range units {
		text := cmp.Or(u.Source.Headers[file], u.Source.Files[file])
		if u.Source.Name == file && u.Source.Text != "" {
			text, file = u.Source.Text, nameOf(u.Source)
		} else if u.Source.Text == "" { // a module names the file that it was compiled from
			text = readFile(file, func(size int64) bool { return size <= diag.MaxSourceBytes })
		}
		if text != "" {
			return file, lineOf(text, s.pos.Line())
		}
	}
	return file, ""
}

func lineOf(text string, number int) string {
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}

// nameOf gives source that came through the API the name of a file on the command line that has the same text.
func nameOf(source compile.Source) string {
	if !strings.HasPrefix(source.Name, "<") {
		return source.Name
	}
	for _, arg := range os.Args {
		if readFile(arg, func(size int64) bool { return size == int64(len(source.Text)) }) == source.Text {
			return arg
		}
	}
	return source.Name
}

// readFile returns the text of a regular file whose size is wanted, or "".
func readFile(path string, wanted func(size int64) bool) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !wanted(info.Size()) {
		return ""
	}
	text, _ := os.ReadFile(path) // a report does without it
	return string(text)
}
