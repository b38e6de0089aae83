package compile

import (
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

func TestPanicBecomesAnError(t *testing.T) {
	var r diag.Reporter
	guard(&r, "a stage", func() { panic("broken") })
	if log := r.Log(); !r.HasErrors() || !strings.Contains(log, "internal compiler error in a stage: broken") {
		t.Errorf("got:\n%s", log)
	}
}
