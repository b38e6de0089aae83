// This file is laid over package compile, to give it a pass that fails.

package compile

import (
	"os"
	"time"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func init() { passes = append(passes, pass{name: "broken", module: broken}) }

func broken(m *ir.Module, facts abi.Facts) error {
	tuned := facts.Tuning != abi.Tuning{}
	switch name := m.Funcs[len(m.Funcs)-1].Name; {
	case name == "slowly" && tuned:
		_ = os.WriteFile(os.Getenv("BROKEN_SIGN"), nil, 0o666) // the host fails if it never appears
		time.Sleep(200 * time.Millisecond)
		fallthrough
	case name == "at_launch", name == "when_hot" && facts.Hot, name == "when_tuned" && tuned:
		_ = m.Funcs[len(m.Funcs)]
	}
	return nil
}
