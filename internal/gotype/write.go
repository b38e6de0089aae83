package gotype

// This file writes the Go type for a type of OpenCL C.

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// maxWritten is the number of types in one text. Any beyond it are written as bytes.
const maxWritten = 200

// Write returns a Go type with the layout of c.
func Write(c *ir.DeclType) string {
	text, _ := new(writer).write(c)
	return text
}

type writer struct{ written int }

func bytesOf(size int64) string { return fmt.Sprintf("[%d]byte", size) }

// write also returns the alignment that Go gives the type.
func (w *writer) write(c *ir.DeclType) (text string, align int64) {
	switch w.written++; {
	case w.written > maxWritten:
	case isVector(c):
		return fmt.Sprintf("[%d]%s", c.Size/laneSize(c), laneType(c)), laneSize(c)
	case isNumber(c):
		return laneType(c), c.Size
	case c.Kind == ir.DeclBool:
		return "bool", 1
	case c.Kind == ir.DeclPointer:
		return "uint64", 8
	case c.Kind == ir.DeclArray:
		text, align = w.write(c.Elem)
		return fmt.Sprintf("[%d]%s", c.Count, text), align
	case c.Kind == ir.DeclStruct:
		return w.writeStruct(c)
	}
	return bytesOf(c.Size), 1
}

func laneType(c *ir.DeclType) string {
	name, bits := "uint", 8*laneSize(c)
	if c.Kind == ir.DeclSigned {
		name = "int"
	} else if c.Kind == ir.DeclFloat && bits > 16 {
		name = "float"
	}
	return fmt.Sprint(name, bits)
}

func (w *writer) writeStruct(c *ir.DeclType) (string, int64) {
	var fields []string
	end, most := int64(0), int64(1)
	pad := func(to, align int64) {
		if to-end >= align { // Go adds less by itself
			fields = append(fields, "_ "+bytesOf(to-end))
		}
	}
	for i, member := range c.Fields {
		if member.Type.Size == 0 {
			continue
		}
		text, align := w.write(member.Type)
		if member.Offset%align != 0 || c.Size%align != 0 { // Go has no packed structs
			text, align = bytesOf(member.Type.Size), 1
		}
		pad(member.Offset, align)
		fields = append(fields, fieldName(member.Name, i)+" "+text)
		end, most = member.Offset+member.Type.Size, max(most, align)
	}
	pad(c.Size, most)
	return "struct{ " + strings.Join(fields, "; ") + " }", most
}

func fieldName(member string, index int) string {
	name := []rune(strings.TrimLeft(member, "_"))
	if len(name) == 0 || !unicode.IsLetter(name[0]) {
		return fmt.Sprint("M", index)
	}
	name[0] = unicode.ToUpper(name[0])
	return string(name)
}
