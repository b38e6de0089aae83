//go:build unix

package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestWrite(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "result"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Symlink("result", link)); err != nil {
		t.Fatal(err)
	}
	holds := func(when, want string) {
		t.Helper()
		if got, err := os.ReadFile(path); string(got) != want {
			t.Errorf("%s, the file holds %q (%v), want %q", when, got, err, want)
		}
	}
	for _, c := range []struct {
		err  error
		want string
	}{{io.ErrShortWrite, "old"}, {nil, "new"}} {
		err := Write(link, func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			holds("while it is written", "old")
			return errors.Join(err, c.err)
		})
		if !errors.Is(err, c.err) {
			t.Errorf("got %v, want %v", err, c.err)
		}
		holds("afterwards", c.want)
		if entries, _ := os.ReadDir(dir); len(entries) != 2 || entries[0].Type() != os.ModeSymlink {
			t.Errorf("the directory holds %v", entries)
		}
		if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
			t.Errorf("the mode has changed: %v, %v", info, err)
		}
	}
}
