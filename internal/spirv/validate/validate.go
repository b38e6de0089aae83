// Package validate checks SPIR-V modules against the rules of the specification
// and of its OpenCL environment. [Rules] says which.
//
// LLVM's translators break a few rules in ways that leave a module's meaning
// clear. [Module] lets those pass, so that their output runs; [Strict] does not.
package validate

import (
	"fmt"

	"github.com/trefoil-cl/trefoil/internal/spirv/asmtext"
	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

// Rules describes what is checked, for users.
const Rules = `Checked:
  form          the header, each instruction's operands, the id bound
  layout        the order of sections, functions, parameters, blocks and phis
  ids           one definition each, before its uses or dominating them
  capabilities  the capability, extension or version that each instruction,
                enumerant and number type needs
  types         declarations, constants and variables; operands and results of
                arithmetic, bit, logic, comparison, conversion, composite,
                memory, call, branch, barrier, atomic, image and OpenCL.std
                instructions, and of group votes, broadcasts, shuffles and
                reductions
  linkage       imports have no definition, and all else has one
  OpenCL        the Kernel model, physical addressing, number, vector and image
                types, storage classes, kernel signatures, built-in variables,
                scopes, no recursion
Not checked:
  the operands of pipe, device-side enqueue, debug and vendor instructions; which
  decorations suit which ids; memory semantics; structured control flow; whether
  a given device has the capabilities`

// An Error is a broken rule.
type Error struct {
	Index int    // of the instruction, or -1 if the fault is the whole module's
	Text  string // the instruction, as disassembly shows it
	Rule  string

	// Tolerated says that only Strict refuses the module on account of this rule.
	Tolerated bool
}

func (e *Error) Error() string {
	if e.Index < 0 {
		return e.Rule
	}
	return fmt.Sprintf("instruction %d: %s\n    %s", e.Index+1, e.Rule, e.Text)
}

// Module returns the first fault that keeps a well-formed module from being run.
// In a module that it accepts:
//
//   - blocks may come in any order after the first, and variables anywhere in a function;
//   - an unreachable block may use any value of its function;
//   - a phi may name a parent twice;
//   - a pointer may stand for one of another type in the same storage class, and a
//     type for its duplicate;
//   - a constant PtrAccessChain with only an element may have another pointee than its
//     base, and then steps over the result's;
//   - a vector of bools may be bitcast to an integer with a bit for each;
//   - debug instructions may stand anywhere, and their operands may be anything.
func Module(m *spirv.Module) error { return run(m, false) }

// Strict is like Module, but also reports the faults that Module lets pass.
func Strict(m *spirv.Module) error {
	if err := run(m, false); err != nil {
		return err
	}
	return run(m, true)
}

// Errorf returns an error about the instruction of m that has the given index.
func Errorf(m *spirv.Module, index int, format string, args ...any) *Error {
	e := &Error{Index: index, Rule: fmt.Sprintf(format, args...)}
	if text, err := m.Disassemble(nil); err == nil && index >= 0 {
		_, e.Text = asmtext.Instruction(string(text), index)
		if limit := 300; len(e.Text) > limit {
			e.Text = e.Text[:limit] + "..."
		}
	}
	return e
}

type validator struct {
	*view.Module
	strict bool
	index  int                // of the instruction being checked
	in     *spirv.Instruction // that one, or the operation within an OpSpecConstantOp

	capabilities map[spirv.Capability]bool
	extensions   map[string]bool
	debugSets    map[spirv.ID]bool
	forward      map[spirv.ID]bool // pointer types that were declared ahead
	nesting      map[spirv.ID]int  // of composite types
	declared     map[string]int    // types and decorations that must be unique, and their instructions
}

func run(m *spirv.Module, strict bool) (err error) {
	index, err := view.New(m)
	if err != nil {
		return err
	}
	v := &validator{
		Module: index, strict: strict,
		capabilities: map[spirv.Capability]bool{}, extensions: map[string]bool{},
		debugSets: map[spirv.ID]bool{}, forward: map[spirv.ID]bool{}, nesting: map[spirv.ID]int{}, declared: map[string]int{},
	}
	// Each check relies on those before it, so the first fault ends them all.
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Error:
			fault.Tolerated, err = strict, fault
		default:
			panic(fault)
		}
	}()
	v.each(v.readDeclaration)
	v.each(v.checkNotGraphics)
	v.checkLayout()
	v.each(v.checkAvailable)
	v.each(v.checkIDs)
	for _, f := range v.Functions {
		v.checkFlow(f)
	}
	v.each(v.checkDeclaration)
	v.each(v.checkOperands)
	for _, f := range v.Functions {
		v.checkFunction(f)
	}
	v.checkKernels()
	return nil
}

func (v *validator) at(index int) { v.index, v.in = index, &v.Instructions[index] }

func (v *validator) each(check func()) {
	for i := range v.Instructions {
		v.at(i)
		check()
	}
}

func (v *validator) fail(format string, args ...any) {
	panic(Errorf(v.Module.Module, v.index, format, args...))
}

func (v *validator) require(ok bool, rule string) {
	if !ok {
		v.fail("%s", rule)
	}
}

// prefer is require for a rule that only Strict enforces.
func (v *validator) prefer(ok bool, rule string) { v.require(ok || !v.strict, rule) }

func (v *validator) arg(i int) spirv.ID { return spirv.ID(v.in.Args[i]) }

// isDebug reports whether the instruction is an extended one without effect.
func (v *validator) isDebug() bool {
	return (v.in.Op == spirv.OpExtInst || v.in.Op == spirv.OpExtInstWithForwardRefsKHR) && v.debugSets[v.arg(0)]
}

// operand names the id Args[i] by its place in the instruction's text, since
// the text may call it anything.
func (v *validator) operand(i int) string {
	whole := &v.Instructions[v.index]
	i += len(whole.Args) - len(v.in.Args)
	n := int(min(whole.Type, 1))
	for _, f := range v.Fields(v.index) {
		if f.Start <= i {
			n++
		}
	}
	return fmt.Sprint("operand ", n)
}
