package compile

// This file keeps what the front end makes of a large source in the disk cache.
//
// The key has the source and the options. What it includes is known only afterwards, so the entry lists
// every path that was tried, with what was there or that nothing was. It serves only while all of that
// still holds, and so not once a new header hides an old one.

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/pp"
	"github.com/trefoil-cl/trefoil/internal/diskcache"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/snapshot"
)

// DiskCache, unless nil, keeps the results for large programs. A command sets it before its first build.
var DiskCache *diskcache.Cache

// largeSource is the bytes of source and headers that take the front end several milliseconds.
const largeSource = 128 << 10

type savedUnit struct {
	probes []probe
	log    string
	module []byte // apart, so that a stale entry is not decoded
}

// probe is what was found at a path.
type probe struct {
	path     string
	exists   bool
	contents diskcache.Key
}

// unitCache follows one compilation. It turns to the disk only once that has proved large.
type unitCache struct {
	finder  *headerFinder
	options *Options
	whole   bool
	off     bool

	size   int
	key    diskcache.Key
	module *ir.Module // with log, if the entry serves
	log    string
}

var errCached = errors.New("the rest is in the cache")

// read counts a text that the compilation reads, and reports whether the cache has the result.
func (c *unitCache) read(text string) bool {
	wasLarge := c.size >= largeSource
	if c.size += len(text); !c.off && !wasLarge && c.size >= largeSource {
		source := &c.finder.source
		parts := []string{"unit", fmt.Sprintf("%v %#v", c.whole, *c.options), source.Name, source.Text}
		for _, name := range slices.Sorted(maps.Keys(source.Headers)) {
			parts = append(parts, name, source.Headers[name])
		}
		c.key = diskcache.KeyOf(parts...)
		c.load()
	}
	return c.module != nil
}

// find is the finder's, but stops the preprocessor once the cache has the result.
func (c *unitCache) find(include pp.Include) (pp.Source, error) {
	header, err := c.finder.find(include)
	if err == nil && c.read(header.Text) {
		return header, errCached
	}
	return header, err
}

func (c *unitCache) load() {
	saved, err := snapshot.Decode[savedUnit](DiskCache.Get(c.key))
	if err != nil {
		return
	}
	// A copy, or a stale entry would leave files among those included that no longer are.
	finder := *c.finder
	finder.read, finder.missing = maps.Clone(finder.read), nil
	for _, p := range saved.probes {
		text, err := finder.file(p.path)
		if p.exists && (err != nil || diskcache.KeyOf(text) != p.contents) || !p.exists && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
	if module, err := snapshot.Decode[ir.Module](saved.module); err == nil {
		c.module, c.log, c.finder.read = module, saved.log, finder.read
	}
}

func (c *unitCache) save(module *ir.Module, log string) {
	if c.off || c.size < largeSource {
		return
	}
	saved := savedUnit{log: log, module: snapshot.Encode(module)}
	for path, text := range c.finder.read {
		saved.probes = append(saved.probes, probe{path, true, diskcache.KeyOf(text)})
	}
	slices.Sort(c.finder.missing)
	for _, path := range slices.Compact(c.finder.missing) {
		saved.probes = append(saved.probes, probe{path: path})
	}
	DiskCache.Put(c.key, snapshot.Encode(&saved))
}
