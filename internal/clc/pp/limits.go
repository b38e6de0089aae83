package pp

// This file bounds the time and memory of a run. docs/limits.md lists the limits.

import "github.com/trefoil-cl/trefoil/internal/diag"

// The limits. Past one, preprocessing stops with an error that names it.
const (
	MaxSourceBytes  = 64 << 20 // before preprocessing, where a header counts each time it is read, and after
	MaxIncludeDepth = 200
	MaxIncludes     = 1 << 16 // with uses of __has_include
	MaxNesting      = 1000    // of macros in macros or their arguments, of #if groups, and of operators in #if
	MaxExpansion    = 1 << 21 // tokens in one expansion or directive, with the expansions that it is part of
	MaxDefined      = 1 << 22 // tokens in all definitions
	MaxNames        = 1 << 20 // identifiers that differ
	MaxWork         = 1 << 24 // steps
	MaxTokens       = 1 << 23 // in the output
)

// A step is the handling of one token by a macro or directive. Other work is priced by its time or memory.
const (
	bytesPerStep   = 2  // of the text that # and ## make
	longToken      = 32 // bytes of a token in an argument or condition
	expansionSteps = 4
	directiveSteps = 2
	computedSteps  = 8
	pragmaSteps    = 16
)

// tokensPerDefinition is the room that a macro takes besides its body.
const tokensPerDefinition = 4

// spend counts steps towards MaxWork, and checks the size of the list that they went into.
func (p *preprocessor) spend(steps, size int, at diag.Loc) {
	if p.work += steps; p.work > MaxWork {
		p.fatalf(at, "macros and directives exceed the limit of %d steps in a program", MaxWork)
	}
	if size+p.held > MaxExpansion {
		p.fatalf(at, "a macro or directive exceeds the limit of %d tokens", MaxExpansion)
	}
}

// needRoom stops unless the source may grow by size bytes.
func (p *preprocessor) needRoom(size int, at diag.Loc) {
	if p.sourceBytes+size > MaxSourceBytes {
		p.fatalf(at, "the source exceeds the limit of %d MiB", MaxSourceBytes>>20)
	}
}
