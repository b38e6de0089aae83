// Package docs holds the manual, and tests of the parts of it that go stale unnoticed.
package docs

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var repository = os.DirFS("..")

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// files lists those with a suffix, but for test data and what builds and tools leave behind.
func files(t *testing.T, suffix string) (names []string) {
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if base := path.Base(name); name != "." && err == nil && entry.IsDir() &&
			(base == "testdata" || base == "dist" || base[0] == '.' || strings.HasPrefix(base, "trefoil-")) {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, suffix) {
			names = append(names, name)
		}
		return err
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d files, with the error %v", len(names), err)
	}
	return names
}

var (
	link        = regexp.MustCompile(`\]\(([^)#\s:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range files(t, ".md") {
		for _, m := range link.FindAllStringSubmatch(read(t, page), -1) {
			target, anchor := page, m[2]
			if m[1] != "" {
				target = path.Join(path.Dir(page), m[1])
			}
			names := func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(read(t, target), -1), names) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

// layout gives the row of each place in the architecture page's table of packages.
func layout(t *testing.T) map[string]int {
	_, section, _ := strings.Cut(read(t, "docs/architecture.md"), "## Layout")
	section, _, _ = strings.Cut(section, "\n## ")
	place, rows := regexp.MustCompile("`([^`{]*)(?:{(.*?)})?`"), map[string]int{}
	for i, row := range regexp.MustCompile(`(?m)^\|(.*?)\|`).FindAllStringSubmatch(section, -1) {
		for _, m := range place.FindAllStringSubmatch(row[1], -1) {
			for last := range strings.SplitSeq(m[2], ",") {
				rows[m[1]+last] = i
			}
		}
	}
	return rows
}

func TestImportsFollowTheLayout(t *testing.T) {
	rows := layout(t)
	rowOf := func(dir string) int {
		for dir != "internal" && rows[dir] == 0 && path.Dir(dir) != "." {
			dir = path.Dir(dir)
		}
		return rows[dir]
	}
	unordered := rows["internal/kerneltest"] // and the rows after it
	for _, name := range files(t, ".go") {
		from := rowOf(path.Dir(name))
		if strings.HasSuffix(name, "_test.go") || from >= unordered {
			continue
		}
		if from == 0 {
			t.Errorf("%s is in no row of the layout in architecture.md", name)
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range file.Imports {
			rest, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/trefoil-cl/trefoil")
			if dir := path.Join(".", rest); ours && rowOf(dir) < from {
				t.Errorf("%s imports %s, which is above it in the layout in architecture.md", name, dir)
			}
		}
	}
}
