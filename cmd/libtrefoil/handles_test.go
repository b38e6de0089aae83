//go:build linux && cgo

package main

// This test writes a call for each handle that each function of cl.h takes, alone or in a list.
// testdata/handles.c makes each call with bad handles in that place, and good arguments elsewhere.

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/testenv"
)

// parameter is a name and what comes before it.
type parameter struct{ kind, name string }

var handleParameter = regexp.MustCompile(`^(?:const )?cl_(platform_id|device_id|context|command_queue|mem|sampler|program|kernel|event)( ?\*)?$`)

// handle returns the type of handle that goes in, or "".
func (p parameter) handle() (of string, isList bool) {
	m := handleParameter.FindStringSubmatch(p.kind)
	if m == nil || m[2] != "" && !strings.HasPrefix(p.kind, "const") {
		return "", false
	}
	return m[1], m[2] != ""
}

// good returns a valid argument.
func (p parameter) good() string {
	of, isList := p.handle()
	switch {
	case isList:
		return "&good_" + of
	case of == "mem" && strings.Contains(p.name, "image"):
		return "good_image"
	case of != "":
		return "good_" + of
	case strings.HasPrefix(p.name, "num_") && p.kind == "cl_uint", p.name == "work_dim":
		return "1"
	}
	if value, ok := map[string]string{
		"errcode_ret": "&err", "size": "4", "pattern_size": "4", "cb_args": "8", "user_func": "do_nothing",
		"ptr": "shared", "svm_ptr": "shared", "src_ptr": "shared", "dst_ptr": "shared + 64", "mapped_ptr": "mapped",
		"pattern": "zeros", "fill_color": "zeros", "args": "zeros", "args_mem_loc": "(const void *[]){zeros}",
		"region": "ones", "global_work_size": "ones", "lengths": "ones",
		"svm_pointers": "(void *)&shared", "binaries": "(void *)&shared", "header_include_names": `(const char *[]){"h"}`,
	}[p.name]; ok {
		return value
	}
	if strings.HasSuffix(p.name, "origin") || strings.HasSuffix(p.name, "pitch") && p.kind != "size_t" {
		return "zeros"
	}
	return "0"
}

func testBadHandles(t *testing.T) {
	testenv.File(t, icdHeader, "ocl-icd-opencl-dev")
	header := run(t, "cc", "-E", "-P", "-DCL_TARGET_OPENCL_VERSION=300", "/usr/include/CL/cl.h")
	header = strings.Join(strings.Fields(header), " ")
	header = regexp.MustCompile(`void \( ?\* ?(\w+)\) ?\([^)]*\)`).ReplaceAllString(header, "callback $1")
	split := regexp.MustCompile(`^(.*?) ?(\w+)(?:\[\])?$`)
	var calls strings.Builder
	functions := regexp.MustCompile(`extern ([\w *]+?) ?(cl[A-Z]\w+) ?\(([^)]*)\)`).FindAllStringSubmatch(header, -1)
	for _, f := range functions {
		var params []parameter
		for text := range strings.SplitSeq(f[3], ",") {
			m := split.FindStringSubmatch(strings.TrimSpace(text))
			params = append(params, parameter{m[1], m[2]})
		}
		form := "RETURNS_NULL"
		switch {
		case f[1] == "cl_int":
			form = "RETURNS_CODE"
		case f[1] == "void":
			form = "RETURNS_NOTHING"
		case params[len(params)-1].name == "errcode_ret":
			form = "STORES_CODE"
		}
		for i, p := range params {
			of, isList := p.handle()
			if of == "" {
				continue
			}
			var args []string
			for _, other := range params {
				args = append(args, other.good())
			}
			if args[i] = "bad"; isList {
				args[i] = "(void *)&bad"
			}
			fmt.Fprintf(&calls, "TRY(%s, %s, %q, %s, (%s));\n", form, f[2], p.name, of, strings.Join(args, ", "))
		}
	}
	const inVersion30 = 113
	if len(functions) < inVersion30 {
		t.Fatalf("found only %d functions in cl.h", len(functions))
	}
	dir := t.TempDir()
	writeFile(t, dir, "calls.h", calls.String())
	t.Setenv("CPATH", dir)
	readFile(t, "testdata/handles.c")
	t.Log(run(t, buildHost(t, "testdata/handles.c")))
}
