package diskcache

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/trefoil-cl/trefoil/internal/testenv"
)

func cacheIn(dir, build string) *Cache {
	return &Cache{filepath.Join(dir, "trefoil"), shards * 8 * blockSize, func() string { return build }}
}

// files returns the paths of all that is in the cache, and their size.
func files(t *testing.T, c *Cache) (paths []string, total int64) {
	t.Helper()
	paths, _ = filepath.Glob(filepath.Join(c.dir, "*", "*"))
	for _, path := range paths {
		info, err := os.Stat(path)
		must(t, err)
		total += info.Size()
	}
	return paths, total
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var key, contents = KeyOf("key"), []byte("contents")

func TestEntryIsFoundByItsKeyAndBuildOnly(t *testing.T) {
	dir := t.TempDir()
	c := cacheIn(dir, "one")
	if _, err := os.Stat(c.dir); c.Get(key) != nil || err == nil {
		t.Error("an empty cache has an entry, or a directory")
	}
	c.Put(key, contents)
	if got := c.Get(key); !bytes.Equal(got, contents) {
		t.Errorf("got %q", got)
	}
	if c.Get(KeyOf("k", "ey")) != nil || cacheIn(dir, "two").Get(key) != nil {
		t.Error("it is found by another key or build")
	}
	unknown := cacheIn(dir, "")
	if unknown.Put(key, contents); unknown.Get(key) != nil {
		t.Error("a build with no identity has a cache")
	}
}

func TestWhatCannotBeTrustedIsMissing(t *testing.T) {
	rewrite := func(change func([]byte) []byte) func(*Cache, string) error {
		return func(_ *Cache, path string) error {
			data, _ := os.ReadFile(path)
			return os.WriteFile(path, change(data), 0o600)
		}
	}
	harms := map[string]func(c *Cache, path string) error{
		"emptied":   rewrite(func([]byte) []byte { return nil }),
		"cut short": rewrite(func(data []byte) []byte { return data[:len(data)-1] }),
		"grown":     rewrite(func(data []byte) []byte { return append(data, 0) }),
		"a bit":     rewrite(func(data []byte) []byte { data[len(data)-2] ^= 4; return data }),
		"another entry": func(c *Cache, path string) error {
			_ = os.Remove(path)
			c.Put(KeyOf("other"), contents)
			others, _ := files(t, c)
			return os.Rename(others[0], path)
		},
		"a pipe":                func(_ *Cache, path string) error { _ = os.Remove(path); return syscall.Mkfifo(path, 0o600) },
		"writable file":         func(_ *Cache, path string) error { return os.Chmod(path, 0o666) },
		"directory is writable": func(c *Cache, _ string) error { return os.Chmod(c.dir, 0o770) },
	}
	if os.Geteuid() == 0 { // nobody else can give a file away
		harms["another's file"] = func(_ *Cache, path string) error { return os.Chown(path, 12345, 0) }
		harms["directory is another's"] = func(c *Cache, _ string) error { return os.Chown(c.dir, 12345, 0) }
	}
	for name, harm := range harms {
		c := cacheIn(t.TempDir(), "build")
		c.Put(key, contents)
		paths, _ := files(t, c)
		must(t, harm(c, paths[0]))
		if got := c.Get(key); got != nil {
			t.Errorf("%s: got %q", name, got)
		}
		if c.Put(key, contents); (c.Get(key) == nil) != strings.HasPrefix(name, "directory") {
			t.Errorf("%s: after another write, got %q", name, c.Get(key))
		}
	}
}

func TestUnwritablePlaceIsIgnored(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
	places := []string{"file", "no/home"}
	if os.Geteuid() != 0 {
		must(t, os.MkdirAll(filepath.Join(dir, "locked"), 0o500))
		places = append(places, "locked")
	} else {
		must(t, os.Mkdir(filepath.Join(dir, "another's"), 0o700))
		must(t, os.Chown(filepath.Join(dir, "another's"), 12345, 0))
		places = append(places, "another's")
	}
	for _, place := range places {
		c := cacheIn(filepath.Join(dir, place), "build")
		c.Put(key, contents)
		if _, err := os.Stat(c.dir); err == nil || c.Get(key) != nil {
			t.Errorf("%s has a cache", place)
		}
	}
}

func TestSizeIsBoundedAndWhatIsUsedStays(t *testing.T) {
	c := cacheIn(t.TempDir(), "build")
	block := make([]byte, blockSize)
	c.Put(key, block)
	paths, _ := files(t, c)
	used := paths[0]
	foreign, abandoned := filepath.Join(filepath.Dir(used), "notes.txt"), used+".1234"
	must(t, os.WriteFile(foreign, nil, 0o600))
	must(t, os.WriteFile(abandoned, block, 0o600))
	for i := range 400 {
		if i%10 == 0 { // a day passes
			paths, _ := files(t, c)
			for _, path := range paths {
				info, _ := os.Stat(path)
				must(t, os.Chtimes(path, time.Time{}, info.ModTime().Add(-24*time.Hour)))
			}
			if c.Get(key) == nil {
				t.Fatalf("the entry in use is gone after %d others", i)
			}
		}
		c.Put(KeyOf(fmt.Sprint(i)), block)
	}
	c.Put(KeyOf("too large"), make([]byte, c.limit/shards))
	if _, total := files(t, c); total > c.limit || total < c.limit/2 {
		t.Errorf("%d bytes, for a limit of %d", total, c.limit)
	}
	for path, want := range map[string]bool{foreign: true, abandoned: false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// Processes write, evict and read the same entries at once. A read finds one whole value, or none.
func TestManyProcesses(t *testing.T) {
	const variable = "DISKCACHE_TEST_DIR"
	if dir := os.Getenv(variable); dir != "" {
		c, found := cacheIn(dir, "build"), 0
		for i := range 150 {
			name := byte(i * 7 % 60)
			c.Put(KeyOf(string(rune(name))), bytes.Repeat([]byte{name, byte(os.Getpid())}, 5000))
			for _, name := range []byte{name, (name + 7) % 60} {
				if got := c.Get(KeyOf(string(rune(name)))); got != nil {
					if found++; got[0] != name || !bytes.Equal(got, bytes.Repeat(got[:2], 5000)) {
						t.Fatalf("entry %d is mixed", name)
					}
				}
			}
		}
		if found == 0 {
			t.Error("nothing was ever found")
		}
		return
	}
	dir := t.TempDir()
	var children sync.WaitGroup
	for range 6 {
		children.Go(func() {
			child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), variable+"="+dir)
			if output, err := child.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
	children.Wait()
	c := cacheIn(dir, "build")
	paths, total := files(t, c)
	for _, path := range paths {
		if filepath.Ext(path) != "" {
			t.Errorf("%s was left behind", path)
		}
	}
	if total > c.limit {
		t.Errorf("%d bytes, for a limit of %d", total, c.limit)
	}
}

func TestEnvironment(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("TREFOIL_CACHE", "")
	FromEnvironment().Put(key, contents)
	info, err := os.Stat(filepath.Join(dir, ".cache", "trefoil"))
	if err != nil || info.Mode() != fs.ModeDir|0o700 || FromEnvironment().Get(key) == nil {
		t.Errorf("got %v, %v", info, err)
	}
	if t.Setenv("TREFOIL_CACHE", "0"); FromEnvironment() != nil {
		t.Error("TREFOIL_CACHE=0 leaves it on")
	}
}

func TestBuildIDIsTheLinkers(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	want, err := exec.Command(testenv.Tool(t, "go"), "tool", "buildid", self).Output()
	if got := buildID(); err != nil || got+"\n" != string(want) {
		t.Errorf("got %q, want %q (%v)", got, want, err)
	}
}
