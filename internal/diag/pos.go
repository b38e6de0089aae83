// Package diag holds source positions and the diagnostics that refer to them.
package diag

import (
	"fmt"
	"strings"
	"sync"
)

// Pos is a file, line and column as a user would count them. It needs no table beside it, so
// it survives linking and inlining unchanged. The zero Pos is unknown.
type Pos uint64

// FileName stands for the name of a source file. Equal names share one FileName in a process.
type FileName uint32

const (
	columnBits = 16
	lineBits   = 26
)

var fileNames = struct {
	sync.RWMutex
	ids   map[string]FileName
	names []string
}{ids: map[string]FileName{"": 0}, names: []string{""}}

// NameFile returns the FileName for name.
func NameFile(name string) FileName {
	fileNames.Lock()
	defer fileNames.Unlock()
	id, ok := fileNames.ids[name]
	if !ok {
		name = strings.Clone(name) // or a name cut from a source would keep all of it for good
		id = FileName(len(fileNames.names))
		fileNames.ids[name] = id
		fileNames.names = append(fileNames.names, name)
	}
	return id
}

func (n FileName) String() string {
	fileNames.RLock()
	defer fileNames.RUnlock()
	return fileNames.names[n]
}

// MakePos packs a position. A line or column too large to hold is clamped.
func MakePos(file FileName, line, column int) Pos {
	line = min(max(line, 0), 1<<lineBits-1)
	column = min(max(column, 0), 1<<columnBits-1)
	return Pos(file)<<(lineBits+columnBits) | Pos(line)<<columnBits | Pos(column)
}

// FileName returns the position's file.
func (p Pos) FileName() FileName { return FileName(p >> (lineBits + columnBits)) }

// File returns the name of the position's file.
func (p Pos) File() string { return p.FileName().String() }

// Line counts from 1.
func (p Pos) Line() int { return int(p >> columnBits & (1<<lineBits - 1)) }

// Column counts bytes from 1.
func (p Pos) Column() int { return int(p & (1<<columnBits - 1)) }

func (p Pos) String() string {
	if p == 0 {
		return "<unknown>"
	}
	return fmt.Sprintf("%s:%d:%d", p.File(), p.Line(), p.Column())
}
