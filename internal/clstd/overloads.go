package clstd

// This file expands the table's rows into a name's overloads, the first time that it is asked for.

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// rowsByName finds a name's rows in the table.
var rowsByName = sync.OnceValue(func() map[string][]uint8 {
	index := make(map[string][]uint8, 400)
	store := make([]uint8, len(table))
	for i := range table {
		store[i] = uint8(i)
		eachName(table[i].names, func(name string) {
			if rows := index[name]; rows != nil {
				index[name] = append(rows, uint8(i))
			} else {
				index[name] = store[i : i+1 : i+1]
			}
		})
	}
	return index
})

func eachName(names string, visit func(string)) {
	for word := range strings.SplitSeq(names, " ") {
		expandBraces("", word, visit)
	}
}

func expandBraces(done, rest string, visit func(string)) {
	head, rest, found := strings.Cut(rest, "{")
	if !found {
		visit(done + head)
		return
	}
	choices, rest, _ := strings.Cut(rest, "}")
	for choice := range strings.SplitSeq(choices, ",") {
		expandBraces(done+head+choice, rest, visit)
	}
}

type cacheKey struct {
	name    string
	version lang.Version
}

var cache struct {
	sync.RWMutex
	overloads map[cacheKey][]Signature
}

// Overloads returns the overloads of a built-in that a program may use, or nil if there is none. A
// nil config allows all. The result is shared and must not be changed.
func Overloads(name string, config *lang.Config) []Signature {
	key := cacheKey{name, lang.CL31}
	if config != nil {
		key.version = config.Version
	}
	cache.RLock()
	found := cache.overloads[key]
	cache.RUnlock()
	if found != nil {
		return found
	}

	// The cache must not keep alive the source that the name is a part of.
	key.name = strings.Clone(name)
	if found = expand(key.name, key.version); len(found) == 0 {
		return nil
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.overloads == nil {
		cache.overloads = map[cacheKey][]Signature{}
	}
	cache.overloads[key] = found
	return found
}

func expand(name string, version lang.Version) []Signature {
	var all []Signature
	if conversion, ok := ParseConversion(name); ok {
		all = conversion.overloads(name)
	} else if transfer, ok := ParseTransfer(name); ok {
		all = transfer.overloads(name)
	} else if name == "shuffle" || name == "shuffle2" {
		all = shuffleOverloads(name)
	} else {
		for _, i := range rowsByName()[name] {
			if r := &table[i]; r.needs.since() <= version {
				all = r.expand(all, name)
			}
		}
	}
	config := lang.Config{Version: version}
	generic, readWrite := config.Has(lang.GenericAddressSpace), config.Has(lang.ReadWriteImages)
	return slices.Clip(slices.DeleteFunc(all, func(s Signature) bool {
		return slices.ContainsFunc(s.Params, func(t Type) bool {
			return t.Space == ir.SpaceGeneric && !generic || t.Access == ir.AccessReadWrite && !readWrite
		})
	}))
}

func (r *row) expand(to []Signature, name string) []Signature {
	types, err := ParseTypes(r.types)
	if err != nil {
		panic(fmt.Sprintf("clstd: %s: %v", name, err))
	}
	if types == nil {
		types = []Type{{}}
	}
	for form := range strings.SplitSeq(r.forms, ";") {
		template, err := ParseTemplate(form)
		if err != nil {
			panic(fmt.Sprintf("clstd: %s: %v", name, err))
		}
		template.Name = name
		to = slices.Grow(to, len(types))
		for _, t := range types {
			to = template.Expand(to, t)
		}
	}
	return to
}

// Names lists the built-ins of every version, sorted. It is slow, and meant for messages.
func Names() []string {
	names := slices.AppendSeq(familyNames(), maps.Keys(rowsByName()))
	slices.Sort(names)
	return names
}

// Unavailable says why a program may not use a built-in, in words that follow its name: "needs
// OpenCL C 2.0 or later". It returns "" for a name that the program may use, or that is no built-in.
func Unavailable(name string, config *lang.Config) string {
	if rows := rowsByName()[name]; rows != nil {
		since := lang.CL31
		for _, i := range rows {
			since = min(since, table[i].needs.since())
		}
		if since <= config.Version {
			return ""
		}
		suggested := since
		if since == lang.CL20 {
			suggested = lang.CL30
		}
		return fmt.Sprintf("needs OpenCL C %v or later, and this is %v; build with -cl-std=CL%v",
			since, config.Version, suggested)
	}
	reason := ""
	for _, group := range absent {
		eachName(group.names, func(candidate string) {
			if candidate == name {
				reason = "needs " + group.feature + ", which Trefoil does not support"
			}
		})
	}
	return reason
}
