package spirvir

// This file declares the module's variables, and writes out their initialisers.

import (
	"encoding/binary"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

func (im *importer) initialise(g *ir.Global, c *constant, t *typ) {
	if c.parts == nil && c.bits == 0 && c.base == nil {
		return
	}
	if im.constantBytes += t.size; im.constantBytes > maxConstantBytes {
		im.fail("constants exceed the limit of %d MiB in a module", maxConstantBytes>>20)
	}
	g.Init = make([]byte, t.size)
	im.writeConstant(g, 0, c, t)
}

func (im *importer) writeConstant(g *ir.Global, offset int64, c *constant, t *typ) {
	im.spendParts(1)
	switch {
	case t.size == 0:
	case c.base != nil:
		im.spendParts(partsPerAddress)
		g.Relocs = append(g.Relocs, ir.Reloc{Offset: offset, Target: c.base, Addend: int64(c.bits)})
	case c.parts != nil:
		for i, part := range c.parts {
			inner, at := t.part(int64(i))
			im.writeConstant(g, offset+at, part, inner)
		}
	case c.bits != 0:
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], c.bits)
		copy(g.Init[offset:offset+t.size], word[:])
	}
}

// variable returns the type of what a variable holds, and its initialiser or 0.
func (im *importer) variable(e *entry, in *spirv.Instruction) (t *typ, initialiser uint32) {
	t, rest := e.typ.elem, in.Args[1:]
	if in.Op == spirv.OpUntypedVariableKHR && len(rest) > 0 {
		t, rest = im.typ(spirv.ID(rest[0])), rest[1:]
	}
	if len(rest) > 0 {
		initialiser = rest[0]
	}
	return im.sized(t), initialiser
}

// alignment returns that of a variable or parameter which holds a t.
func (im *importer) alignment(e *entry, t *typ) int {
	asked := uint64(1)
	if args, ok := e.decoration(spirv.DecorationAlignment); ok {
		asked = uint64(args[0])
	} else if args, ok := e.decoration(spirv.DecorationAlignmentId); ok {
		asked = im.number(args[0])
	}
	return max(im.checkAlignment(asked), t.align)
}

func (im *importer) checkAlignment(n uint64) int {
	const most = 1 << 28
	if n&(n-1) != 0 || n > most {
		im.fail("an alignment must be a power of two up to %d, not %d", most, n)
	}
	return max(int(n), 1)
}

func (im *importer) declareVariable(e *entry, in *spirv.Instruction) {
	e.typ = im.typ(in.Type)
	t, initialiser := im.variable(e, in)
	if args, ok := e.decoration(spirv.DecorationBuiltIn); ok {
		im.declareBuiltIn(e, t, spirv.BuiltIn(args[0]))
		return
	}
	g := &ir.Global{Space: e.typ.value.Space, Size: t.size, Align: im.alignment(e, t), Decl: t.decl, Pos: im.Pos}
	if g.Space == ir.SpacePrivate || g.Space == ir.SpaceGeneric {
		im.fail("a variable outside a function must be CrossWorkgroup, UniformConstant, Workgroup or a BuiltIn")
	}
	switch name, linkage := e.linkage(); {
	case name == "" || g.Space == ir.SpaceLocal && linkage != spirv.LinkageTypeImport:
		g.Name, g.Linkage = im.privateName(e.name, "variable", in.Result), ir.Internal
	case linkage == spirv.LinkageTypeLinkOnceODR:
		g.Name, g.Linkage = name, ir.Weak
	default:
		g.Name, g.Imported = name, linkage == spirv.LinkageTypeImport
	}
	g.ReadOnly = g.Space == ir.SpaceConstant || g.Space == ir.SpaceGlobal && initialiser != 0 && e.has(spirv.DecorationConstant)
	e.constant = &constant{base: g}
	if initialiser != 0 {
		c := im.constantOfType(initialiser, t)
		if g.Space == ir.SpaceLocal && !c.undef {
			im.fail("a Workgroup variable cannot have an initialiser")
		}
		im.initialise(g, c, t)
	}
	im.module.Globals = append(im.module.Globals, g)
}

func (im *importer) declareBuiltIn(e *entry, t *typ, variable spirv.BuiltIn) {
	for i, row := range workItemVariables {
		if row.variable == variable {
			if !t.value.IsInt() || t.value.Lanes() != row.lanes {
				im.fail("the built-in variable %v cannot have the type %s", variable, t.decl.Name)
			}
			e.builtIn = i + 1
			return
		}
	}
	im.unsupported("the built-in variable " + variable.String())
}
