package kernelgen

// This file is the tree of a program, and its text.

import (
	"bytes"
	"fmt"
)

// role says what the reducer may do with a node.
type role uint8

const (
	fixed     role = iota // nothing
	value                 // put any value of its type in its place; it has no side effects
	index                 // the same, but from low to high
	statement             // remove it
	wrapper               // remove it, or put a block of it in its place
	list                  // its kids are printed in turn
)

// node is a template, in whose text $0 to $9 stand for kids. A node may have several parents.
type node struct {
	text      string
	kids      []*node
	role      role
	typ       *ctype
	low, high int
	features  []string
}

func text(template string, kids ...*node) *node { return &node{text: template, kids: kids} }

func textf(format string, args ...any) *node { return text(fmt.Sprintf(format, args...)) }

func valueOf(t *ctype, template string, kids ...*node) *node {
	return &node{role: value, typ: t, text: template, kids: kids}
}

func statementOf(template string, kids ...*node) *node {
	return &node{role: statement, text: template + "\n", kids: kids}
}

func wrapperOf(template string, kids ...*node) *node {
	return &node{role: wrapper, text: template + "\n", kids: kids}
}

// joined makes one node of many, with a separator.
func joined(separator string, parts []*node) *node {
	all := &node{role: list}
	for i, part := range parts {
		if i > 0 {
			all.add(text(separator))
		}
		all.add(part)
	}
	return all
}

func (n *node) add(kids ...*node) { n.kids = append(n.kids, kids...) }

// has records features for the census.
func (n *node) has(features ...string) *node {
	n.features = append(n.features, features...)
	return n
}

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, kid := range n.kids {
		kid.walk(visit)
	}
}

func (n *node) print(out []byte) []byte {
	if n.role == list {
		for _, kid := range n.kids {
			out = kid.print(out)
		}
		return out
	}
	for i := 0; i < len(n.text); i++ {
		if n.text[i] == '$' {
			i++
			out = n.kids[n.text[i]-'0'].print(out)
		} else {
			out = append(out, n.text[i])
		}
	}
	return out
}

// source prints a tree, indented by its braces.
func (n *node) source() string {
	var out []byte
	depth := 0
	for line := range bytes.Lines(n.print(nil)) {
		if line[0] == '}' {
			depth--
		}
		for range depth {
			out = append(out, '\t')
		}
		out = append(out, line...)
		if bytes.HasSuffix(line, []byte("{\n")) {
			depth++
		}
	}
	return string(out)
}
