package main

// This file reads the registry, and sorts each entry point's parameters by how they reach Go.

import (
	"encoding/xml"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

type registry struct {
	Types      []declaration `xml:"types>type"`
	Enums      []enum        `xml:"enums>enum"`
	Commands   []command     `xml:"commands>command"`
	Features   []feature     `xml:"feature"`
	Extensions []feature     `xml:"extensions>extension"`
}

// declaration is a piece of C with its type and name marked.
type declaration struct {
	Type string `xml:"type"`
	Name string `xml:"name"`
	Rest string `xml:",chardata"`
}

type enum struct {
	Name   string `xml:"name,attr"`
	Value  string `xml:"value,attr"`
	BitPos string `xml:"bitpos,attr"`
}

type command struct {
	Proto  declaration   `xml:"proto"`
	Params []declaration `xml:"param"`
}

// feature is a version or an extension.
type feature struct {
	Name     string `xml:"name,attr"`
	Requires []struct {
		Comment string `xml:"comment,attr"`
		Enums   []enum `xml:"enum"`
	} `xml:"require"`
}

func readRegistry(path string) (*registry, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := new(registry)
	if err := xml.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func (d declaration) stars() int { return strings.Count(d.Rest, "*") + strings.Count(d.Rest, "[") }

func (d declaration) isFunction() bool { return strings.Contains(d.Rest, "CL_CALLBACK") }

// handleTypes gives the type in package runtime behind each type of handle.
var handleTypes = map[string]string{
	"cl_platform_id": "Platform", "cl_device_id": "Device", "cl_context": "Context", "cl_command_queue": "Queue",
	"cl_mem": "Mem", "cl_sampler": "Sampler", "cl_program": "Program", "cl_kernel": "Kernel", "cl_event": "Event",
}

// goType returns the Go type of one value of a C type. What is not a known integer fills a word.
func (r *registry) goType(name string) string {
	switch name {
	case "char", "unsigned char", "void":
		return "byte"
	case "int", "int32_t":
		return "int32"
	case "unsigned int", "uint32_t":
		return "uint32"
	case "size_t", "intptr_t", "uint64_t":
		return "uint64"
	case "cl_image_format":
		return "runtime.ImageFormat"
	case "cl_image_desc":
		return "imageDesc"
	}
	i := slices.IndexFunc(r.Types, func(t declaration) bool { return t.Name == name })
	if i < 0 || r.Types[i].Type == "" || r.Types[i].stars() > 0 {
		return "uintptr"
	}
	return r.goType(r.Types[i].Type)
}

// entryPoint is a slot of the dispatch table.
type entryPoint struct {
	name    string
	result  declaration
	params  []param
	lacking bool
}

type param struct {
	declaration
	goType string // as a number or a pointer
}

func (r *registry) entryPoints() ([]entryPoint, error) {
	var entries []entryPoint
	for _, name := range strings.Fields(cl.DispatchOrder) {
		i := slices.IndexFunc(r.Commands, func(c command) bool { return c.Proto.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("the registry has no %s", name)
		}
		e := entryPoint{name: name, result: r.Commands[i].Proto}
		e.lacking = slices.ContainsFunc(lackedFeatures, func(part string) bool { return strings.Contains(name, part) })
		for _, d := range r.Commands[i].Params {
			e.params = append(e.params, param{d, r.paramType(d)})
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func (r *registry) paramType(d declaration) string {
	switch {
	// The ICD never looks behind these, and they need not be addresses at all.
	case d.isFunction(), d.Name == "user_data", d.Name == "mapped_ptr", d.Name == "svm_pointer":
		return "uintptr"
	case d.Type == "void" && d.stars() == 2:
		return "*uintptr"
	}
	return strings.Repeat("*", d.stars()) + r.goType(d.Type)
}
