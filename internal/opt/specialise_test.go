package opt_test

import (
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func TestSpecialise(t *testing.T) {
	sized := abi.Facts{LocalSize: [3]uint32{64, 1, 1}, SmallIDs: true, ZeroOffset: true}
	for _, c := range []struct {
		facts             abi.Facts
		attributes, query string
		want              string
	}{
		{abi.Facts{}, "", "globalid 0", "query i64 globalid 0"},
		{abi.Facts{}, "", "globaloffset 0", "query i64 globaloffset 0"},
		{abi.Facts{}, "", "localid 0", "query i64 localid 0 below 4096"},
		{abi.Facts{}, "", "localsize 0", "query i64 localsize 0 below 4097"},
		{sized, "", "globalid 0", "query i64 globalid 0 below 2147418112"},
		{sized, "", "numgroups 0", "query i64 numgroups 0 below 33553409"},
		{sized, "", "localid 0", "query i64 localid 0 below 64"},
		{sized, "", "localid 1", "add i64 0, 0"},
		{sized, "", "globaloffset 0", "add i64 0, 0"},
		{sized, "", "enqueuedlocalsize 0", "add i64 64, 0"},
		{sized, "nonuniform", "localsize 0", "add i64 64, 0"},
		{sized, "nonuniform", "enqueuedlocalsize 0", "query i64 enqueuedlocalsize 0 below 4097"},
	} {
		kernel := func(value string) *ir.Module {
			return ir.MustParse("kernel @k(%p ptr.global) " + c.attributes + " {\n%x = " + value + "\nstore %p, %x\nreturn\n}")
		}
		got, want := kernel("query i64 "+c.query), kernel(c.want)
		opt.Specialise(got, c.facts)
		opt.Simplify(want.Funcs[0])
		if got.String() != want.String() {
			t.Errorf("%s under %+v gave\n%swant\n%s", c.query, c.facts, got, want)
		}
	}
}
