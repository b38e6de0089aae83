package compile

// This file makes a unit of a SPIR-V module.

import (
	"errors"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/spirvir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// Import is Compile for SPIR-V: its unit links with those from source. The name is for messages, and may
// be empty. specialised has the bytes of specialisation constants by their SpecId, in the sizes that
// spirvir.SpecConstants gives. The unit keeps the module, which must not change.
func Import(name string, module *spirv.Module, specialised map[uint32][]byte, options *Options) (unit *Unit, log string, err error) {
	options = options.orDefault()
	if name == "" {
		name = "<spirv>"
	}
	unit = &Unit{Source: Source{Name: name}, Options: options, SPIRV: module, Specialised: specialised, dump: newDump(name)}
	unit.dump.put("module.spv", func() string {
		data, _ := module.Encode() // the log tells of a malformed one
		return string(data)
	})
	unit.dump.put("options.txt", func() string { return options.String() + "\n" })
	r := &diag.Reporter{}
	guard(r, "the SPIR-V importer", func() {
		if unit.Module, err = spirvir.Import(module, &options.Lang, specialised); err == nil {
			return
		}
		var pos diag.Pos
		if refusal := (*spirvir.Error)(nil); errors.As(err, &refusal) {
			pos = refusal.Pos
		}
		r.Errorf(r.Restore(pos, nil), "%s: %v", name, err)
	})
	if log = r.Log(); r.HasErrors() {
		unit.dump.put("log.txt", func() string { return log })
		return nil, log, newFailure(r, log, err)
	}
	unit.dump.put("unit.ir", unit.Module.String)
	return unit, log, nil
}
