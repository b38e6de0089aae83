package spirvir

// This file reads the Itanium names under which LLVM front ends import OpenCL's built-ins.

import (
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
)

// demangle reads a name such as _Z5clampDv4_iS_S_. Of each parameter it keeps the kind, the lanes and
// whether it is atomic, looking through pointers; a kind that it does not know is Void.
func demangle(mangled string) (name string, params []clstd.Type, ok bool) {
	const longest = 512 // far beyond any built-in's; it bounds the recursion
	rest, ok := strings.CutPrefix(mangled, "_Z")
	if !ok || len(mangled) > longest {
		return "", nil, false
	}
	d := demangler{rest: rest}
	if name = d.identifier(); d.rest == "v" {
		return name, nil, !d.failed
	}
	for d.rest != "" && !d.failed {
		params = append(params, d.param())
	}
	return name, params, !d.failed
}

type demangler struct {
	rest   string
	seen   []clstd.Type // what substitutions refer to
	failed bool
}

func (d *demangler) accept(prefix string) (ok bool) {
	d.rest, ok = strings.CutPrefix(d.rest, prefix)
	return ok
}

func (d *demangler) number() int {
	digits := len(d.rest) - len(strings.TrimLeft(d.rest, "0123456789"))
	n, err := strconv.Atoi(d.rest[:digits])
	d.rest, d.failed = d.rest[digits:], d.failed || err != nil
	return n
}

func (d *demangler) identifier() (name string) {
	n := d.number()
	if d.failed = d.failed || n > len(d.rest); !d.failed {
		name, d.rest = d.rest[:n], d.rest[n:]
	}
	return name
}

var mangledKinds = [...]struct {
	code string
	kind clstd.Kind
}{
	{"v", clstd.Void}, {"b", clstd.Bool}, {"c", clstd.Char}, {"a", clstd.Char}, {"h", clstd.UChar},
	{"s", clstd.Short}, {"t", clstd.UShort}, {"i", clstd.Int}, {"j", clstd.UInt},
	{"l", clstd.Long}, {"m", clstd.ULong}, {"x", clstd.Long}, {"y", clstd.ULong},
	{"Dh", clstd.Half}, {"DF16_", clstd.Half}, {"f", clstd.Float}, {"d", clstd.Double},
}

func (d *demangler) param() (t clstd.Type) {
	for _, row := range mangledKinds {
		if d.accept(row.code) {
			return clstd.Scalar(row.kind)
		}
	}
	switch {
	case d.failed:
		return t
	case d.accept("S"):
		return d.substitution()
	case d.accept("P"):
		t = d.param()
	case d.accept("Dv"):
		lanes := d.number()
		d.failed = d.failed || !d.accept("_")
		t = clstd.Vector(d.param().Kind, lanes)
	case d.accept("U7_Atomic"):
		t = d.param()
		t.Atomic = true
	case d.qualifiers():
		t = d.param()
	default:
		d.identifier() // an image, sampler, event or enum, which the module's own type tells
	}
	d.seen = append(d.seen, t)
	return t
}

// qualifiers passes over an address space, restrict, volatile and const, which count as one step.
func (d *demangler) qualifiers() bool {
	before := d.rest
	for !d.failed && !strings.HasPrefix(d.rest, "U7_Atomic") && d.accept("U") {
		d.identifier()
	}
	d.rest = strings.TrimLeft(d.rest, "rVK")
	return d.rest != before
}

func (d *demangler) substitution() clstd.Type {
	digits, rest, found := strings.Cut(d.rest, "_")
	d.rest, d.failed = rest, d.failed || !found
	index := uint64(0)
	if digits != "" {
		n, err := strconv.ParseUint(digits, 36, 16)
		index, d.failed = n+1, d.failed || err != nil
	}
	if index >= uint64(len(d.seen)) {
		d.failed = true
		return clstd.Type{}
	}
	return d.seen[index]
}
