package device

import (
	"fmt"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

// Fault is the failure of a launch for which its kernel is to blame.
type Fault struct {
	Pos     diag.Pos // or 0
	Problem string
}

func (f *Fault) Error() string {
	if f.Pos == 0 {
		return f.Problem
	}
	return fmt.Sprintf("%v: %s", f.Pos, f.Problem)
}
