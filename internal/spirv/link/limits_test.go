package link_test

import (
	"fmt"
	"strings"
	"testing"
)

// copies joins n copies of text, in which # is the copy's number and @ the next.
func copies(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i+1)).Replace(text) + "\n")
	}
	return all.String()
}

func TestLongChainsOfPointersMerge(t *testing.T) {
	chain := source("Physical64", "", "%p0 = OpTypePointer CrossWorkgroup %uint"+
		copies(200, " %s# = OpTypeStruct %p# %p# %p@ = OpTypePointer CrossWorkgroup %s#"))
	m, err := linkText(t, true, chain, chain)
	check(t, m, err, map[string]int{"OpTypeStruct": 201})
}

func TestLinkLimits(t *testing.T) {
	forward := func(n int) string {
		return source("Physical64", "", copies(n, "OpTypeForwardPointer %p@ CrossWorkgroup %s# = OpTypeStruct %p@ %p@ %p# = OpTypePointer CrossWorkgroup %s#")+
			fmt.Sprintf("%%p%d = OpTypePointer CrossWorkgroup %%uchar", n))
	}
	if _, err := linkText(t, true, forward(60)); err != nil {
		t.Error(err)
	}
	groups := source("Physical64", copies(800, "OpDecorate %group Alignment 4")+"%group = OpDecorationGroup OpGroupDecorate %group "+copies(800, "%v#"),
		copies(800, "%v# = OpVariable %uint_p CrossWorkgroup"))
	for want, text := range map[string]string{"limit of 62": forward(100), "limit of 524288": groups} {
		if _, err := linkText(t, true, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
