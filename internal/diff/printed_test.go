package diff

// These tests are of the results that are in no buffer: printed text, and program-scope variables.

import (
	"testing"

	"github.com/trefoil-cl/trefoil/internal/capture"
)

func TestPrintedText(t *testing.T) {
	one := []Peer{&impostor{name: "A"}}
	for _, c := range []struct {
		name, fault, body string
		peers             []Peer
		blame             Blame
		want              string
	}{
		{"lines in any order", "", `/* backwards */ printf("%d %s\n", i, "of 64");`, one, AllAgree, `the same\n$`},
		{"words in any order", "", `/* backwards */ printf("%d ", i); printf("and\n");`, one, AllAgree, `the same\n$`},
		{"characters in any order", "", `/* backwards */ printf("%d", i); printf("-");`, one, AllAgree, `the same\n$`},
		{
			"wrong line", "rotate", `if (i == 2) printf("got %d\n", a[i] * a[i]);`, nil, Platform,
			`printf has "got 6", and lacks "got 9" \(1 wrong, where the reference has 1 line\)\n  the fault is in the pass 'rotate'`,
		},
		{"missing word", "rotate", `if (a[i] * a[i] == 9) printf("nine ");`, nil, Platform, `printf lacks "nine" \(1 wrong, where the reference has 1 word\)`},
		{"extra character", "rotate", `if (a[i] * a[i] == 6) printf("!");`, nil, Platform, `printf has an extra "!"`},
		{"memory first", "rotate", `printf("%f\n", (float)(a[i] *= a[i]));`, nil, Platform, `verdict: Trefoil.*a\[0\] is 2, not 1`},
		{"floats", "rotate", `printf("%f\n", (float)(a[i] * a[i]));`, nil, Undecided, `only the printed text differs, and it has floats`},
		{"another platform", "", either("OTHER", "", `printf("%d\n", i);`), one, Undecided, `only the printed text differs.*printf lacks "0"`},
		{"pointers", "", `printf("%p\n", &i);`, one, AllAgree, `not compared, since it may hold addresses`},
		{"addresses", "", `printf("%lx\n", (ulong)&i);`, one, AllAgree, `not compared, since it may hold addresses`},
		{"too much", "", `printf("%5000d\n", i);`, nil, AllAgree, `not compared, since there is more than 256 KiB`},
		{"never set", "", `int x; if (i < 0) x = 1; printf("%d\n", x);`, nil, Kernel, `uninitialized`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv(faultVariable, c.fault)
			expect(t, launchOf(c.body), Options{Peers: c.peers}, c.blame, c.want)
		})
	}
}

func TestVariables(t *testing.T) {
	launch := func(variable, body string) *capture.Launch {
		l := launchOf(body)
		u := &l.Program.Units[0]
		u.Source.Text, u.Options = variable+"\n"+u.Source.Text, "-cl-std=CL2.0"
		return l
	}
	squares := launch("global int squares[64];", "squares[i] = a[i] * a[i];")
	expect(t, squares, Options{Peers: []Peer{&impostor{name: "A"}}}, AllAgree, `the same\n  program-scope variables were compared only among Trefoil's own runs\n$`)
	expect(t, launch("global struct { private int *p; } last;", "if (!i) last.p = &i;"), Options{}, AllAgree, `may hold addresses were not compared`)

	t.Setenv(faultVariable, "rotate")
	expect(t, squares, Options{}, Platform, `variable squares\[0\] is 2, not 1 \(63 of 64 elements wrong\)\n  the fault is in the pass 'rotate'`)
	expect(t, launch("", "static global struct { int n, square; } s; if (i == 2) s.square = a[i] * a[i];"), Options{}, Platform, `variable k.s.square is 6, not 9\n`)

	t.Setenv(gpuVariable, "1")
	t.Setenv(faultVariable, "gpu")
	expect(t, squares, Options{}, Platform, `Simul.*variable squares\[0\] is 2, not 1`)
}
