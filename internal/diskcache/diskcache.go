// Package diskcache keeps the results of long compilations on disk. It never reports an error: an entry
// that cannot be written is lost, and one that cannot be trusted is missing.
//
// An entry is a file that is named after its key, and starts with a checksum of key and contents. It is
// written under another name and then renamed, so processes need no lock. The first digit of the name
// chooses one of 16 directories, each bounded by itself, so that a write lists few files.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"
)

const (
	// usualLimit bounds the bytes in all entries.
	usualLimit = 256 << 20
	shards     = 16
	// A file takes at least a block of the disk.
	blockSize = 4096
	// An entry's time says when it was last used, to within touchInterval.
	touchInterval = time.Hour
)

// Key names an entry.
type Key [sha256.Size]byte

// KeyOf returns the key of a list of texts. No other list has it.
func KeyOf(parts ...string) (key Key) {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(binary.AppendUvarint(nil, uint64(len(part))))
		hash.Write(unsafe.Slice(unsafe.StringData(part), len(part))) // megabytes, which a conversion would copy
	}
	hash.Sum(key[:0])
	return key
}

// Cache is a directory of entries. It is safe for use by many goroutines and processes.
type Cache struct {
	dir   string
	limit int64
	build func() string // entries of any other build of this program are not found
}

// FromEnvironment returns the user's cache, or nil if there is to be none. It touches no file.
func FromEnvironment() *Cache {
	base, err := os.UserCacheDir()
	if err != nil || !supported || os.Getenv("TREFOIL_CACHE") == "0" || os.Geteuid() != os.Getuid() {
		return nil
	}
	return &Cache{filepath.Join(base, "trefoil"), usualLimit, ownBuild}
}

var ownBuild = sync.OnceValue(buildID)

// open returns the directory and the entry's name in it, or nil. No descriptor is kept between calls,
// since a host may close those that it does not know.
func (c *Cache) open(key Key, create bool) (*os.Root, string) {
	if c.build() == "" {
		return nil, ""
	}
	if create {
		makeDirectory(filepath.Dir(c.dir))
		makeDirectory(c.dir)
	}
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return nil, ""
	}
	if info, err := root.Stat("."); err != nil || !isPrivate(info) {
		_ = root.Close()
		return nil, ""
	}
	key = KeyOf(c.build(), string(key[:]))
	name := hex.EncodeToString(key[:])
	return root, filepath.Join(name[:1], name)
}

// makeDirectory makes no parent, and leaves nothing of root's in the home of a user who ran sudo.
func makeDirectory(path string) {
	if parent, err := os.Stat(filepath.Dir(path)); err == nil && (os.Geteuid() != 0 || isOwn(parent)) {
		_ = os.Mkdir(path, 0o700)
	}
}

func isPrivate(info fs.FileInfo) bool { return isOwn(info) && info.Mode().Perm()&0o022 == 0 }

func checksum(name string, contents []byte) Key {
	return KeyOf(name, unsafe.String(unsafe.SliceData(contents), len(contents)))
}

// Get returns the contents of an entry, or nil.
func (c *Cache) Get(key Key) []byte {
	root, name := c.open(key, false)
	if root == nil {
		return nil
	}
	defer func() { _ = root.Close() }()
	file, err := root.OpenFile(name, os.O_RDONLY|noWaiting, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || !isPrivate(info) || info.Size() < sha256.Size || info.Size() > c.limit/shards {
		return nil
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil
	}
	contents := data[sha256.Size:]
	if sum := checksum(name, contents); !bytes.HasPrefix(data, sum[:]) {
		return nil
	}
	if now := time.Now(); now.Sub(info.ModTime()).Abs() > touchInterval {
		_ = root.Chtimes(name, now, now)
	}
	return contents
}

// Put adds or replaces an entry, and removes those longest unused to make room.
func (c *Cache) Put(key Key, contents []byte) {
	if size := int64(sha256.Size + len(contents)); size > min(c.limit/shards, maxFileSize()) {
		return
	}
	root, name := c.open(key, true)
	if root == nil {
		return
	}
	defer func() { _ = root.Close() }()
	_ = root.Mkdir(filepath.Dir(name), 0o700)
	// It is not synced: whatever a crash leaves fails the checksum, and is evicted in its turn.
	sum, temporary := checksum(name, contents), fmt.Sprintf("%s.%x", name, rand.Uint64())
	if root.WriteFile(temporary, append(sum[:], contents...), 0o600) != nil || root.Rename(temporary, name) != nil {
		_ = root.Remove(temporary)
	}
	c.evict(root, name)
}

// evict trims the directory of a new entry.
func (c *Cache) evict(root *os.Root, newest string) {
	shard, total := filepath.Dir(newest), int64(0)
	room := func(info fs.FileInfo) int64 { return max(info.Size(), blockSize) }
	entries, _ := fs.ReadDir(root.FS(), shard)
	var files []fs.FileInfo
	for _, entry := range entries {
		stem, _, _ := strings.Cut(entry.Name(), ".")
		if _, err := hex.DecodeString(stem); err != nil || len(stem) != 2*sha256.Size {
			continue // not ours
		}
		if info, err := entry.Info(); err == nil {
			files, total = append(files, info), total+room(info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range files {
		if name := filepath.Join(shard, info.Name()); total > c.limit/shards && name != newest {
			_ = root.Remove(name) // another process may have been quicker
			total -= room(info)
		}
	}
}
