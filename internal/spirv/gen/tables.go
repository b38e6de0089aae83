// The tables of package grammar. Rows refer to shared pools by offset, so the
// tables hold no pointers, and a shared library has nothing to relocate.

package main

import (
	"bytes"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
)

// A pool stores each run of elements once.
type pool[T comparable] []T

// add returns the source text of the span that holds run.
func (p *pool[T]) add(run []T) string {
	at := 0
	for at+len(run) <= len(*p) && !slices.Equal((*p)[at:at+len(run)], run) {
		at++
	}
	if at+len(run) > len(*p) {
		at = len(*p)
		*p = append(*p, run...)
	}
	if len(*p) > math.MaxUint16 {
		log.Fatal("a pool has outgrown 16-bit offsets")
	}
	return fmt.Sprintf("span{%d, %d}", at, len(run))
}

func tables(kinds []kind) *bytes.Buffer {
	var (
		text, extensions       pool[byte]
		operands, capabilities pool[string]
		kindRows, entryRows    bytes.Buffer
		count                  int
	)
	capability := &kinds[find(kinds, "", "Capability")]
	quantifiers := map[string]string{"": "One", "?": "Optional", "*": "Many"}
	out := bytes.NewBufferString("package grammar\n\n// The kinds of operand, and the instruction sets.\nconst (\n_ Kind = iota\n")
	for _, k := range kinds {
		fmt.Fprintln(out, k.goName)
		first := count
		for _, e := range k.Entries {
			var params, needs []string
			for _, p := range e.Parameters {
				params = append(params, fmt.Sprintf("{%s, %s}", kinds[find(kinds, k.set, p.Kind)].goName, quantifiers[p.Quantifier]))
			}
			for _, c := range e.Capabilities {
				needs = append(needs, fmt.Sprint(capability.named(c).Value))
			}
			rest := fmt.Sprintf("%s, %s, %s, %s, %s", operands.add(params), capabilities.add(needs),
				extensions.add([]byte(strings.Join(e.Extensions, " "))), minor(e.Version, "0"), minor(e.LastVersion, "Never"))
			for _, name := range append([]string{e.Name}, e.Aliases...) {
				fmt.Fprintf(&entryRows, "{%d, %s, %s}, // %s\n", e.Value, text.add([]byte(name)), rest, name)
				count++
			}
		}
		fmt.Fprintf(&kindRows, "%s: {%s, span{%d, %d}, %s},\n", k.goName, text.add([]byte(k.Name)), first, count-first, strings.Replace(k.Category, "Id", "ID", 1))
	}
	fmt.Fprintf(out, ")\n\nvar kinds = [...]kindInfo{\n%s}\n\nvar entries = [...]Entry{\n%s}\n", &kindRows, &entryRows)
	list(out, "var operands = [...]Operand", operands, 5)
	list(out, "var capabilities = [...]uint32", capabilities, 20)
	constant(out, "names", text)
	constant(out, "extensions", extensions)
	return out
}

// minor returns the source text of a version's minor number.
func minor(version, absent string) string {
	switch version {
	case "":
		return absent
	case "None":
		return "Never"
	}
	return strings.TrimPrefix(version, "1.")
}

func list(out *bytes.Buffer, declaration string, elements []string, perLine int) {
	fmt.Fprintf(out, "\n%s{\n", declaration)
	for line := range slices.Chunk(elements, perLine) {
		fmt.Fprintf(out, "%s,\n", strings.Join(line, ", "))
	}
	fmt.Fprintln(out, "}")
}

func constant(out *bytes.Buffer, name string, text []byte) {
	fmt.Fprintf(out, "\nconst %s = \"\"", name)
	for line := range slices.Chunk(text, 120) {
		fmt.Fprintf(out, " +\n%q", line)
	}
	fmt.Fprintln(out)
}
