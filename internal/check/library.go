package check

// This file compiles the OpenCL C that checked kernels call.

import (
	_ "embed" // for the directives
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/builtin"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
)

var (
	//go:embed lib/faults.cl
	faultsText string
	//go:embed lib/races.cl
	racesText string
	//go:embed lib/groups.cl
	groupsText string
	//go:embed lib/pointers.cl
	pointersText string
)

// library returns the functions by name. They are shared, and must not be changed.
var library = sync.OnceValues(func() (map[string]*ir.Func, error) {
	options, err := compile.ParseOptions("-cl-std=CL3.0")
	if err != nil {
		return nil, err
	}
	text := declarations() + faultsText + racesText + groupsText + pointersText
	unit, log, err := compile.Compile(compile.Source{Name: "<checker>", Text: text}, options)
	if err != nil {
		return nil, fmt.Errorf("internal error in the checker's library:\n%s", log)
	}
	if err := builtin.Link(unit.Module); err != nil {
		return nil, err
	}
	funcs := map[string]*ir.Func{}
	for _, f := range ir.Reachable(unit.Module.Funcs...).Funcs {
		funcs[f.Name], f.Serial = f, f.Inline == ir.InlineNever
		opt.InlineCalls(f, func(callee *ir.Func) bool { return !callee.Serial })
		opt.Promote(f)
		opt.Simplify(f)
		f.Compact()
	}
	return funcs, nil
})

// declarations returns layout.go as OpenCL C.
func declarations() string {
	var text strings.Builder
	for name, value := range map[string]uint64{
		"TAG_INDEX": tagIndex, "TAG_LOCAL": tagLocal, "TAG_PRIVATE": tagPrivate, "TAG_READ_ONLY": tagReadOnly,
		"TAG_SIZE_SHIFT": tagSizeShift, "TAG_IDENTITY": tagIdentity, "SHADOW_ALIGN": shadowAlign, "PADDING_BYTE": paddingByte,
		"SITE_MASK": siteMask, "SHARED": recordShared, "WIDE": recordWide, "LOCKED": recordLocked, "ITEM_SHIFT": itemShift,
		"WRITE": modeWrite, "READ": modeRead, "ATOMIC_WRITE": modeAtomicWrite, "ATOMIC_READ": modeAtomicRead,
		"MODE_COUNT": modeCount, "MODE_MASK": modeMask, "HOW_FILL": howFill, "HOW_ASYNC": howAsync,
		"ORDERED": ordered, "SAME_SUB_GROUP": sameSubGroup, "SAME_GROUP": sameGroup, "OTHER_GROUP": otherGroup,
		"CAUSE_BOUNDS": causeBounds, "CAUSE_READ_ONLY": causeReadOnly, "CAUSE_MISALIGNED": causeMisaligned,
		"CAUSE_UNSET": causeUnset, "CAUSE_RACE": causeRace, "CAUSE_UNFENCED_RACE": causeUnfencedRace,
		"CAUSE_ABSENT": causeAbsent, "CAUSE_ELSEWHERE": causeElsewhere, "CAUSE_MISMATCH": causeMismatch,
		"CAUSE_UNFINISHED": causeUnfinished, "CAUSE_BAD_EVENT": causeBadEvent, "CAUSE_PIXEL": causePixel,
		"EVENT_BARRIER": eventBarrier, "EVENT_SUB_GROUP_BARRIER": eventSubGroupBarrier, "EVENT_SUSPECT": eventSuspect,
		"MAX_FAULTS": maxFaults, "MAX_STRAYS": maxStrays, "MAX_COPIES": maxCopies, "MAX_EVENTS": maxEvents,
		"SUB_GROUP_SIZE": subGroupSize, "FENCE_LOCAL": uint64(ir.FenceLocal),
	} {
		fmt.Fprintf(&text, "#define %s %dul\n", name, value)
	}
	wordStart := regexp.MustCompile(`\B[A-Z]`)
	snake := func(name string) string { return strings.ToLower(wordStart.ReplaceAllString(name, "_$0")) }
	for _, value := range []any{
		launchState{}, objectRow{}, meeting{}, subGroupState{}, copyEnd{}, asyncCopy{}, stray{}, fault{}, event{}, threadState{},
	} {
		t := reflect.TypeOf(value)
		text.WriteString("typedef struct {\n")
		for field := range t.Fields() {
			element, length := field.Type, ""
			if element.Kind() == reflect.Array {
				element, length = element.Elem(), fmt.Sprintf("[%d]", element.Len())
			}
			fmt.Fprintf(&text, "    %s %s%s;\n", strings.Replace(snake(element.Name()), "uint64", "ulong", 1), snake(field.Name), length)
		}
		fmt.Fprintf(&text, "} %s;\n", snake(t.Name()))
	}
	return text.String()
}
