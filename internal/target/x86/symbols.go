package x86

// This file says which function each part of the code is.

// Symbol is the extent of a function in the code.
type Symbol struct {
	Name       string
	Start, End int
}

// symbols returns the functions written, the last of which ends at end.
func (e *emitter) symbols(end int) []Symbol {
	symbols := make([]Symbol, len(e.starts))
	for i := len(symbols) - 1; i >= 0; i-- {
		symbols[i] = Symbol{e.module.Funcs[i].Name, int(e.starts[i]), end}
		end = symbols[i].Start
	}
	return symbols
}
