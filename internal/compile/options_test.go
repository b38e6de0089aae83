package compile

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/pp"
)

func mustParse(t *testing.T, text string) *Options {
	t.Helper()
	o, err := ParseOptions(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	if again, err := ParseOptions(o.String()); err != nil || !reflect.DeepEqual(o, again) {
		t.Errorf("%s is written as %s, which reads as %+v, %v", text, o, again, err)
	}
	return o
}

func TestMacroOptions(t *testing.T) {
	for text, want := range map[string]pp.Macro{
		`-D A`:              {Name: "A", Body: "1"},
		`-DA=`:              {Name: "A"},
		"\t-D\nA=-5 ":       {Name: "A", Body: "-5"},
		`-D A="1 + 2"`:      {Name: "A", Body: "1 + 2"},
		`-D "A=1 + 2"`:      {Name: "A", Body: "1 + 2"},
		`"-DA=1 + 2"`:       {Name: "A", Body: "1 + 2"},
		`-D A='1 + 2'`:      {Name: "A", Body: "1 + 2"},
		`-D A=1\ +\ 2`:      {Name: "A", Body: "1 + 2"},
		`-D A=(2==2)`:       {Name: "A", Body: "(2==2)"},
		`-DF(x,y)=#x`:       {Name: "F(x,y)", Body: "#x"},
		`-D A=' '`:          {Name: "A", Body: "' '"},
		`-D A='\''`:         {Name: "A", Body: `'\''`},
		`-D A=\"a\n\"`:      {Name: "A", Body: `"a\n"`},
		`-D A="\"a b\\n\""`: {Name: "A", Body: `"a b\n"`},
		`-D A='"a b"'`:      {Name: "A", Body: `"a b"`},
		`-U A`:              {Name: "A", Undefine: true},
	} {
		if got := mustParse(t, text).Macros; len(got) != 1 || got[0] != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestIncludeOptions(t *testing.T) {
	got := mustParse(t, `-I "a b" -Ic -I"d e"/f -I g\h -I it's`).IncludeDirs
	if want := []string{"a b", "c", "d e/f", `g\h`, "it's"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSwitches(t *testing.T) {
	if got := mustParse(t, "-g -O2 -Wall -cl-strict-aliasing -cl-no-subgroup-ifp"); !reflect.DeepEqual(got, (*Options)(nil).orDefault()) {
		t.Errorf("harmless options give %+v", got)
	}
	got := mustParse(t, "-cl-std=CL1.1 -cl-fast-relaxed-math -cl-opt-disable -cl-std=CL3.0")
	want := &Options{Lang: lang.Config{
		Version: lang.CL30, FastRelaxedMath: true, FiniteMath: true, UnsafeMath: true,
		NoSignedZeros: true, MadEnable: true, DenormsAreZero: true,
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", *got, *want)
	}
}

func TestBadOptions(t *testing.T) {
	for text, want := range map[string]string{
		"-cl-std=CL4.7":    "unknown language version 'CL4.7'",
		"-cl-mad-enabel":   "did you mean '-cl-mad-enable'?",
		"-std=CL2.0":       "did you mean '-cl-std=CL2.0'?",
		"-D":               "-D needs a value",
		"-D -cl-std=CL2.0": "does not start with a macro's name",
		"-D A=1 + 2":       "needs quotes",
		`-I "a`:            "missing closing quote",
		"-create-library":  "for linking only",
	} {
		if _, err := ParseOptions(text); !errors.Is(err, ErrOption) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if _, err := ParseLinkOptions("-enable-link-options"); !errors.Is(err, ErrOption) {
		t.Errorf("-enable-link-options alone gives %v", err)
	}
}
