package builtin

// This file decides where each overload's definition comes from, and keeps those already made.

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// overload is a defined built-in or helper. It has either direct or body, and never changes.
type overload struct {
	clstd.Signature
	direct emitFunc
	body   *ir.Func
}

// request names an overload as its declaration does.
type request struct {
	name    string
	relaxed bool // the caller was built with unsafe maths
}

// library holds all that has been compiled. Its other methods run under the lock that findLocking takes.
type library struct {
	gpu       bool
	mutex     sync.Mutex
	source    *index
	overloads map[request]*overload // nil while one is being made
	helpers   map[string][]clstd.Signature
	tables    map[string]*ir.Global
	outlined  map[*ir.Func]*ir.Func
}

var shared library

const relaxedPrefix = "relaxed_"

func (lib *library) findLocking(r request) (*overload, error) {
	lib.mutex.Lock()
	defer lib.mutex.Unlock()
	if lib.overloads == nil {
		lib.overloads = map[request]*overload{}
		lib.helpers = map[string][]clstd.Signature{}
		lib.tables = map[string]*ir.Global{}
		lib.outlined = map[*ir.Func]*ir.Func{}
	}
	return lib.find(r)
}

func (lib *library) find(r request) (o *overload, err error) {
	if o, ok := lib.overloads[r]; ok {
		if o == nil {
			return nil, fmt.Errorf("built-in %s calls itself", r.name)
		}
		return o, nil
	}
	lib.overloads[r] = nil
	defer func() {
		if lib.overloads[r] = o; o == nil {
			delete(lib.overloads, r)
		}
	}()
	if o, err = lib.define(r); err != nil {
		return nil, fmt.Errorf("built-in %s: %w", r.name, err)
	}
	return o, nil
}

func (lib *library) define(r request) (*overload, error) {
	parsed, err := clstd.Parse(r.name)
	if err != nil {
		return nil, err
	}
	sig, ok := clstd.Find(lib.signatures(parsed.Name), parsed.Params)
	if !ok {
		return nil, errors.New("there is no such overload")
	}
	if direct := estimateOf(sig); direct != nil && (lib.gpu || slices.Contains(estimatedEverywhere, sig.Name)) {
		return &overload{Signature: sig, direct: direct}, nil
	}
	if direct := directOf(sig); direct != nil {
		return &overload{Signature: sig, direct: direct}, nil
	}
	if r.relaxed {
		relaxed := sig
		relaxed.Name = relaxedPrefix + sig.Name
		if _, _, ok := lib.index().function(scalarForm(relaxed)); !ok {
			return lib.find(request{name: r.name})
		}
		sig = relaxed
	}
	body, err := lib.body(sig, r.relaxed)
	if err != nil {
		return nil, err
	}
	body.Name, body.Linkage = sig.String(), ir.Internal
	return &overload{Signature: sig, body: body}, nil
}

func (lib *library) body(sig clstd.Signature, relaxed bool) (*ir.Func, error) {
	if source, generic, ok := lib.index().function(sig); ok {
		return lib.compile(source, sig, generic)
	}
	scalar := scalarForm(sig)
	_, _, hasScalar := lib.index().function(scalar)
	derive, from := lib.vectorOf, scalar
	if !hasScalar {
		derive, from = halfOf, floatForm(sig)
	}
	if slices.Equal(from.Params, sig.Params) {
		return nil, errors.New("the library has no definition")
	}
	from.Name = strings.TrimPrefix(from.Name, relaxedPrefix)
	base, err := lib.find(request{from.String(), relaxed})
	if err != nil {
		return nil, err
	}
	return derive(sig, base.body), nil
}

// signatures returns the overloads of a built-in or of a helper.
func (lib *library) signatures(name string) []clstd.Signature {
	if all := clstd.Overloads(name, nil); all != nil {
		return all
	}
	all, ok := lib.helpers[name]
	if !ok {
		if all = lib.index().signatures(name); all != nil {
			lib.helpers[name] = all
		}
	}
	return all
}

// index reads the library's text, which a kernel with only direct built-ins never needs.
func (lib *library) index() *index {
	if lib.source == nil {
		if lib.source = newIndex(libraryFiles()...); lib.gpu {
			lib.source.addFile(gpuText) // a later function hides an earlier one
		}
	}
	return lib.source
}

// newFunc returns a function with an empty entry block, and a builder there.
func newFunc(sig clstd.Signature) *ir.Builder {
	f := sig.Declare()
	return ir.NewBuilder(f, f.NewBlock())
}
