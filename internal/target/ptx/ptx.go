// Package ptx turns a kernel's IR into PTX, the text that NVIDIA's driver compiles for its cards.
//
// The driver allocates registers and schedules, so the work here is to say what only we know: which
// memory a pointer leads to, how it is aligned, that nothing writes it, and which lanes of a warp run
// together. A few passes over the IR come first; one walk over each function then writes the text.
package ptx

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Options says what to compile for.
type Options struct {
	Facts Facts
	Arch  int // 90 for sm_90
	// Exact keeps even the sign of the zero that fmin and fmax give as the IR has it.
	Exact bool
	// Index sets the kernel's symbols apart from those of others that Join puts in the same module.
	Index int
}

const (
	maxPrivate = 511 << 10
	// maxLocal only keeps offsets within 32 bits. The device knows what its card has.
	maxLocal = 1 << 30
)

// generator is what the functions of a module share.
type generator struct {
	Options
	code      *Code
	kernel    *ir.Func
	functions map[*ir.Func]*function
	places    map[*ir.Global]place
	// blockEscapes says that a global or constant pointer of unknown origin may lead into the argument block.
	blockEscapes bool
	out          bytes.Buffer
}

// Compile generates the code for a module that Lower has readied, whose last function is the kernel.
func Compile(m *ir.Module, options Options) (*Code, error) {
	if options.Arch < MinArch {
		return nil, fmt.Errorf("sm_%d is too old: the oldest architecture is sm_%d", options.Arch, MinArch)
	}
	g := &generator{Options: options, code: &Code{Stack: options.Facts.Stack}, kernel: m.Funcs[len(m.Funcs)-1], functions: map[*ir.Func]*function{}}
	for i, f := range m.Funcs {
		if err := checkPrivate(f); err != nil {
			return nil, err
		}
		g.functions[f] = newFunction(g, f, i)
	}
	tables, err := g.placeVariables(m)
	if err != nil {
		return nil, err
	}
	if err := g.layOutBlock(); err != nil {
		return nil, err
	}
	g.code.Entry = entryName(g.kernel.Name, options.Index)
	g.out.WriteString(header(g.Arch, g.code.BlockBytes))
	for i, table := range tables {
		g.table(i, table)
	}
	for _, f := range m.Funcs {
		g.functions[f].generate()
	}
	g.code.Text = g.out.Bytes()
	return g.code, nil
}

func checkPrivate(f *ir.Func) error {
	left := int64(maxPrivate)
	for _, slot := range f.Slots {
		if left -= slot.Size; left < 0 {
			name := "a temporary value"
			if slot.Name != "" {
				name = "'" + slot.Name + "'"
			}
			return fmt.Errorf("%s: %s takes the private memory of a work-item past the GPU's limit of %d KiB", slot.Pos, name, maxPrivate>>10)
		}
	}
	return nil
}

func isImage(p *ir.Param) bool { return p.Decl != nil && p.Decl.Kind == ir.DeclImage }

// inBlock reports whether a kernel's parameter points into the argument block.
func inBlock(p *ir.Param) bool { return abi.InBlock(p) || isImage(p) }

func (g *generator) layOutBlock() error {
	c, end := g.code, 0
	for i := range g.kernel.Params {
		p := &g.kernel.Params[i]
		size, align := abi.ArgSize(p)
		if isImage(p) {
			size = int(unsafe.Sizeof(abi.Image{}))
		}
		c.Args = append(c.Args, abi.AlignUp(end, min(align, BufferAlign)))
		end = c.Args[i] + size
	}
	c.VariablesAt = abi.AlignUp(end, 8)
	c.RangeAt = c.VariablesAt + 8*len(c.Variables)
	if c.BlockBytes = c.RangeAt + rangeBytes; c.BlockBytes > MaxBlockBytes {
		return fmt.Errorf("its arguments and the addresses of its variables take %d bytes, and the GPU's limit is %d", c.BlockBytes, MaxBlockBytes)
	}
	return nil
}

func (g *generator) printf(format string, args ...any) { fmt.Fprintf(&g.out, format, args...) }

func (g *generator) table(index int, v *ir.Global) {
	words := make([]uint32, (max(v.Size, 1)+3)/4)
	for i, b := range v.Init {
		words[i/4] |= uint32(b) << (i % 4 * 8)
	}
	g.printf(".const .align %d .b32 %s[%d] = {", max(v.Align, BufferAlign), g.symbolName("table", index), len(words))
	for i, word := range words {
		if i > 0 {
			g.out.WriteByte(',')
		}
		g.printf("%d", word)
	}
	g.printf("};\n")
}
