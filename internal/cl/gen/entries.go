package main

// This file writes the two halves of each entry point. The C half puts the arguments in a struct
// call; the Go half takes them out, looks up handles and calls the function of the same name.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const buildLine = "//go:build linux && cgo\n"

// cType returns a type that is passed as the declared one is.
func cType(goType string) string {
	if strings.HasPrefix(goType, "*") {
		return "void *"
	}
	return goType + "_t "
}

func (e *entryPoint) returnsCode() bool { return e.result.Type == "cl_int" }

func (e *entryPoint) returnsNothing() bool { return e.result.Type == "void" && e.result.stars() == 0 }

func (e *entryPoint) cSignature(name string) (signature string, args []string) {
	var params []string
	for _, p := range e.params {
		params = append(params, cType(p.goType)+p.Name)
		args = append(args, p.Name)
	}
	result := "uintptr_t"
	if e.returnsCode() {
		result = "int32_t"
	} else if e.returnsNothing() {
		result = "void"
	}
	return fmt.Sprintf("%s %s(%s)", result, name, cmp.Or(strings.Join(params, ", "), "void")), args
}

func slotOf(entries []entryPoint, name string) int {
	name = cmp.Or(sameAs[name], name)
	return slices.IndexFunc(entries, func(e entryPoint) bool { return e.name == name })
}

func cEntries(entries []entryPoint) *text {
	out := new(text)
	out.line(notice + buildLine + "\n#include \"shim.h\"")
	for slot, e := range entries {
		if sameAs[e.name] == "" {
			e.writeC(out, slot)
		}
	}
	out.line("\nconst entry_point trefoil_dispatch[] = {")
	for _, e := range entries {
		out.line("\t(entry_point)entry_%s,", cmp.Or(sameAs[e.name], e.name))
	}
	out.line("};")
	for _, name := range exported {
		e := entries[slotOf(entries, name)]
		signature, args := e.cSignature(name)
		out.line("\n%s {\n\treturn entry_%s(%s);\n}", signature, e.name, strings.Join(args, ", "))
	}
	return out
}

func (e *entryPoint) writeC(out *text, slot int) {
	signature, _ := e.cSignature("entry_" + e.name)
	out.line("\nstatic %s {\n\tstruct call call;", signature)
	for i, p := range e.params {
		switch {
		case p.Name == "errcode_ret":
		case strings.HasPrefix(p.goType, "*"):
			out.line("\tcall.args[%d] = address(%s);", i, p.Name)
		default:
			out.line("\tcall.args[%d] = %s;", i, p.Name)
		}
	}
	out.line("\ttrefoil_enter(%d, &call);", slot)
	if slices.ContainsFunc(e.params, func(p param) bool { return p.Name == "errcode_ret" }) {
		out.line("\tif (errcode_ret)\n\t\t*(int32_t *)errcode_ret = call.code;")
	}
	if e.returnsCode() {
		out.line("\treturn call.code;")
	} else if !e.returnsNothing() {
		out.line("\treturn call.result;")
	}
	out.line("}")
}

func goEntries(entries []entryPoint) *text {
	out := new(text)
	out.line(notice + buildLine + "\npackage main\n\nimport \"github.com/trefoil-cl/trefoil/internal/runtime\"")
	out.line("\nvar entryPoints = [...]entryPoint{")
	for _, e := range entries {
		run := "call" + strings.TrimPrefix(cmp.Or(sameAs[e.name], e.name), "cl")
		if e.lacking {
			run = "nil"
		}
		out.line("{%q, %t, %s},", e.name, len(e.params) > 0 && e.params[0].isHandle(), run)
	}
	out.line("}\n\n// extensionSlot returns where the dispatch table has an extension's function, or -1.")
	out.line("func extensionSlot(name string) int {\nswitch name {")
	for _, name := range slices.Sorted(maps.Keys(sameAs)) {
		out.line("case %q:\nreturn %d", name, slotOf(entries, name))
	}
	out.line("}\nreturn -1\n}")
	for _, e := range entries {
		if !e.lacking && sameAs[e.name] == "" {
			e.writeGo(out)
		}
	}
	return out
}

func (p param) isHandle() bool { return handleTypes[p.Type] != "" && p.stars() == 0 && !p.isFunction() }

func (e *entryPoint) writeGo(out *text) {
	out.line("\nfunc call%s(c *call) error {", strings.TrimPrefix(e.name, "cl"))
	var args []string
	blocking, event := "false", -1
	for i := 0; i < len(e.params); i++ {
		switch p := e.params[i]; {
		case p.Name == "errcode_ret":
		case strings.HasPrefix(p.Name, "blocking_"):
			blocking = fmt.Sprintf("c.args[%d] != 0", i)
		case p.Name == "num_events_in_wait_list":
			args = append(args, fmt.Sprintf("c.when(%d, %s)", i, blocking))
			i += 2
			event = i
		case p.Name == "param_value_size" && i+2 < len(e.params):
			args = append(args, fmt.Sprintf("c.answer(%d)", i))
			i += 2
		case p.isHandle():
			lookup := "object"
			if slices.Contains(nullableHandles, e.name+"."+p.Name) {
				lookup = "optionalObject"
			}
			out.line("arg%d, err := %s[*runtime.%s](c, %d)\nif err != nil {\nreturn err\n}", i, lookup, handleTypes[p.Type], i)
			args = append(args, fmt.Sprintf("arg%d", i))
		case strings.HasPrefix(p.goType, "*"):
			args = append(args, fmt.Sprintf("pointer[%s](c, %d)", p.goType[1:], i))
		case p.goType == "uint64":
			args = append(args, fmt.Sprintf("c.args[%d]", i))
		default:
			args = append(args, fmt.Sprintf("%s(c.args[%d])", p.goType, i))
		}
	}
	call := e.name + "(" + strings.Join(args, ", ") + ")"
	switch {
	case event >= 0 && e.returnsCode():
		out.line("event, err := %s\nreturn c.returnEvent(%d, event, err)", call, event)
	case event >= 0:
		out.line("mapped, event, err := %s\nc.result = runtime.Address(mapped)\nreturn c.returnEvent(%d, event, err)", call, event)
	case e.returnsCode() || e.returnsNothing():
		out.line("return %s", call)
	case e.result.Type == "void":
		out.line("return c.returnAddress(%s)", call)
	default:
		out.line("made, err := %s\nc.result = handleOf(made)\nreturn err", call)
	}
	out.line("}")
}
