//go:build unix

package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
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

func TestInstall(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	dir := t.TempDir()
	other, path := filepath.Join(dir, "other"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(other, []byte("old"), 0o600), os.Symlink("other", path), Install(path, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{other: "old", path: "new"} {
		if got, err := os.ReadFile(name); string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
	if info, err := os.Lstat(path); err != nil || info.Mode() != 0o644 {
		t.Errorf("it is not a file that all may read: %v, %v", info, err)
	}
}
