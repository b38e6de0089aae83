package compile

import (
	"github.com/trefoil-cl/trefoil/internal/clc/pp"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func frontEnd(source pp.Source, options *pp.Options, r *diag.Reporter) *ir.Module {
	pp.Run(source, options, r)
	r.Errorf(0, "this build has no OpenCL C parser")
	return nil
}
