package clhost

// This file puts a captured program in a form that any platform builds: with its headers on disk,
// and with no option that only Trefoil would understand.

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/clc/pp"
	"github.com/trefoil-cl/trefoil/internal/compile"
)

type unit struct {
	Text      string
	IL        []byte
	Constants map[uint32][]byte
	Options   string
}

func portableUnits(l *capture.Launch, folder *includeFolder) ([]unit, error) {
	var units []unit
	for i, u := range l.Program.Units {
		options, err := compile.ParseOptions(u.Options)
		if err != nil {
			return nil, err
		}
		portable := unit{IL: u.IL, Constants: u.Constants}
		options.Lang.WarningsAreErrors = false // each compiler has its own warnings
		if u.IL != nil {
			options.Macros, options.IncludeDirs = nil, nil
			_, portable.Options, _ = strings.Cut(options.String(), " ") // without -cl-std
		} else {
			if portable.Text, options.IncludeDirs, err = folder.unpack(i, u.Source, options.IncludeDirs); err != nil {
				return nil, fmt.Errorf("cannot write the program's headers: %w", err)
			}
			portable.Text = takeQuotedMacros(options) + withoutMark(portable.Text) + restoringKernels(l.Variables)
			portable.Options = options.String()
		}
		units = append(units, portable)
	}
	return units, nil
}

// withoutMark removes a byte order mark, which compilers take only at the very start.
func withoutMark(text string) string { return strings.TrimPrefix(text, "\ufeff") }

// takeQuotedMacros turns the macros into directives if any needs quotes, which no two platforms read alike.
func takeQuotedMacros(options *compile.Options) string {
	if !slices.ContainsFunc(options.Macros, func(m pp.Macro) bool { return strings.ContainsAny(m.Name+m.Body, " \t\r\n\"'\\") }) {
		return ""
	}
	var lines strings.Builder
	for _, m := range options.Macros {
		name, _, _ := strings.Cut(m.Name, "(")
		fmt.Fprintf(&lines, "#undef %s\n", name)
		if !m.Undefine {
			fmt.Fprintf(&lines, "#define %s %s\n", m.Name, strings.ReplaceAll(m.Body, "\n", " "))
		}
	}
	options.Macros = nil
	return lines.String() + "#line 1\n"
}

func restoringKernel(variable int) string { return fmt.Sprint("trefoil_restore_", variable) }

// restoringKernels returns a kernel to fill each variable, since OpenCL has no call for that.
func restoringKernels(variables []capture.Variable) string {
	var text strings.Builder
	for i, v := range variables {
		fmt.Fprintf(&text, "\nkernel void %s(global const uchar *trefoil_from) "+
			"{ ((global uchar *)&%s)[get_global_id(0)] = trefoil_from[get_global_id(0)]; }\n", restoringKernel(i), v.Name)
	}
	return text.String()
}

// includeFolder is a temporary folder, made when it is needed, that stands for the file system which
// a program was built in.
type includeFolder struct{ root string }

func (f *includeFolder) remove() {
	if f.root != "" {
		_ = os.RemoveAll(f.root) // nothing depends on it
	}
}

// unpack writes a source's headers. It returns its text, and the directories that find the headers
// in the order in which Trefoil does.
func (f *includeFolder) unpack(index int, source compile.Source, dirs []string) (text string, newDirs []string, err error) {
	if len(source.Headers)+len(source.Files) == 0 {
		return source.Text, nil, nil
	}
	if f.root == "" {
		if f.root, err = os.MkdirTemp("", "trefoil-include-"); err != nil {
			return "", nil, err
		}
	}
	if !strings.HasPrefix(source.Name, "<") {
		dirs = slices.Insert(slices.Clone(dirs), 0, filepath.Dir(source.Name))
	}
	dirs = append(slices.Clone(dirs), ".")
	base := filepath.Join(f.root, fmt.Sprint(index))
	embedded := newMirror(filepath.Join(base, "given"), slices.Collect(maps.Keys(source.Headers)))
	files := newMirror(filepath.Join(base, "files"), slices.AppendSeq(slices.Clone(dirs), maps.Keys(source.Files)))

	var renames []string // no -I redirects an absolute name
	for name := range source.Files {
		if filepath.IsAbs(name) {
			renames = append(renames, `"`+name+`"`, `"`+files.path(name)+`"`, "<"+name+">", "<"+files.path(name)+">")
		}
	}
	rename := strings.NewReplacer(renames...)
	if len(source.Headers) > 0 {
		newDirs = append(newDirs, embedded.path("."))
	}
	for _, dir := range dirs {
		newDirs = append(newDirs, files.path(dir))
	}
	for _, dir := range newDirs {
		err = cmp.Or(err, os.MkdirAll(dir, 0o700))
	}
	err = cmp.Or(err, embedded.write(source.Headers, rename), files.write(source.Files, rename))
	return rename.Replace(source.Text), slices.Compact(newDirs), err
}

// mirror maps every path to one within a folder.
type mirror struct{ root, working string }

// newMirror puts the working directory deep enough for the ".." of all the paths.
func newMirror(root string, paths []string) mirror {
	depth := 1
	for _, path := range paths {
		depth = max(depth, 1+strings.Count(path, ".."))
	}
	return mirror{root, strings.Repeat("/-", depth)}
}

func (m mirror) path(name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(m.working, name)
	}
	return filepath.Join(m.root, filepath.Join("/", name))
}

func (m mirror) write(files map[string]string, rename *strings.Replacer) error {
	for name, text := range files {
		path := m.path(name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(rename.Replace(text)), 0o600); err != nil {
			return err
		}
	}
	return nil
}
