package load

// This file spells a kernel's declaration, for listings and messages.

import (
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Signature returns a kernel's declaration.
func Signature(kernel *ir.Func) string {
	params := make([]string, len(kernel.Params))
	for i, p := range kernel.Params {
		text := p.TypeName + " " + p.Name
		switch p.Decl.Kind {
		case ir.DeclImage:
			text = [...]string{"", "read_only ", "write_only ", "read_write "}[p.Access] + text
		case ir.DeclPointer:
			text = strings.TrimSuffix(p.TypeName, "*") + " *" + p.Name
			if p.Const && p.Type.Space != ir.SpaceConstant {
				text = "const " + text
			}
			text = p.Type.Space.String() + " " + text
		}
		params[i] = text
	}
	return "kernel void " + kernel.Name + "(" + strings.Join(params, ", ") + ")"
}
