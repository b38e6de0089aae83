package builtin

// This file splits the library's text into named items. It looks only at the ends of lines, since it
// runs during a process's first build.

import (
	"fmt"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/slab"
	"github.com/trefoil-cl/trefoil/internal/clstd"
)

// item is a function, macro, table or typedef.
type item struct {
	name     string
	text     string
	header   string // of a function: its text up to the closing parenthesis
	types    string // that T runs over
	noInline bool
	next     *item // with the same name
}

// index finds items by name. The library is part of the program, so a fault in its form is a panic,
// which the tests meet first.
type index struct {
	items map[string]*item
	store slab.Slab[item]
}

func newIndex(files ...string) *index {
	x := &index{items: make(map[string]*item, 400)}
	for _, text := range files {
		x.addFile(text)
	}
	return x
}

func (x *index) addFile(text string) {
	types := ""
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		if list, ok := strings.CutPrefix(line, "#pragma types "); ok {
			types = list
		} else if line != "" && !strings.HasPrefix(line, "//") {
			var it item
			it, rest = cutItem(text, line)
			it.types, it.next = types, x.items[it.name]
			x.items[it.name] = x.store.New(it)
		}
		text = rest
	}
}

// cutItem reads the item at the front of text, whose first line is given.
func cutItem(text, line string) (it item, rest string) {
	end := len(line)
	through := func(from int, marker string) int {
		at := strings.Index(text[from:], marker)
		if at < 0 {
			panic(fmt.Sprintf("builtin: the item that starts with %q has no %q", line, marker))
		}
		return from + at + len(marker)
	}
	stop := strings.IndexAny(line, "([=")
	switch {
	case strings.HasPrefix(line, "#define "):
		it.name = firstName(line[len("#define "):])
		for text[end-1] == '\\' {
			end = through(end+1, "\n") - 1
		}
	case strings.HasPrefix(line, "typedef "):
		if end = 0; strings.Contains(line, "{") {
			end = through(0, "}")
		}
		end = through(end, ";")
		it.name = lastName(text[:end-1])
	case stop < 0:
		panic(fmt.Sprintf("builtin: %q starts no item", line))
	case line[stop] != '(':
		it.name, end = lastName(line[:stop]), through(0, ";")
	default:
		text, it.noInline = strings.CutPrefix(text, "NOINLINE ")
		it.name, it.header = lastName(line[:stop]), text[:through(0, ")")]
		if end = through(len(it.header), "\n") - 1; text[end-1] != '}' {
			end = through(end, "\n}")
		}
	}
	it.text = text[:end]
	_, rest, _ = strings.Cut(text[end:], "\n")
	return it, rest
}

func isNameByte(c byte) bool {
	return c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9'
}

func firstName(text string) string {
	end := 0
	for end < len(text) && isNameByte(text[end]) {
		end++
	}
	return text[:end]
}

func lastName(text string) string {
	text = strings.TrimRight(text, " ")
	return text[strings.LastIndexAny(text, " *}")+1:]
}

// eachName visits the identifiers in text, outside its comments.
func eachName(text string, visit func(string)) {
	for text != "" {
		name := firstName(text)
		switch {
		case strings.HasPrefix(text, "//"):
			_, text, _ = strings.Cut(text, "\n")
		case name == "":
			text = text[1:]
		default:
			if name[0] > '9' {
				visit(name)
			}
			text = text[len(name):]
		}
	}
}

// eachInstance visits the signatures of a function for each of its types, while visit returns true.
func (it *item) eachInstance(visit func([]clstd.Signature, clstd.Type) bool) {
	template, err := clstd.ParseTemplate(it.header)
	types := []clstd.Type{{}}
	if err == nil && template.Generic() {
		types, err = clstd.ParseTypes(it.types)
	}
	if err != nil {
		panic(fmt.Sprintf("builtin: %s: %v", it.header, err))
	}
	var instances []clstd.Signature
	for _, generic := range types {
		if instances = template.Expand(instances[:0], generic); !visit(instances, generic) {
			return
		}
	}
}

// function returns the source of an overload, and what T stands for there.
func (x *index) function(sig clstd.Signature) (source *item, generic clstd.Type, ok bool) {
	for it := x.items[sig.Name]; it != nil && it.header != "" && !ok; it = it.next {
		it.eachInstance(func(instances []clstd.Signature, t clstd.Type) bool {
			_, ok = clstd.Find(instances, sig.Params)
			source, generic = it, t
			return !ok
		})
	}
	return source, generic, ok
}

// signatures returns all that the functions of one name define.
func (x *index) signatures(name string) (all []clstd.Signature) {
	for it := x.items[name]; it != nil && it.header != ""; it = it.next {
		it.eachInstance(func(instances []clstd.Signature, _ clstd.Type) bool {
			for _, sig := range instances {
				if _, hidden := clstd.Find(all, sig.Params); !hidden {
					all = append(all, sig)
				}
			}
			return true
		})
	}
	return all
}
