package types

// This file lays out structs and unions, and finds their members.

import (
	"iter"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Record is a struct or union.
type Record struct {
	Tag      string
	Typedef  string // the first name given to one without a tag
	Union    bool
	Complete bool
	HasConst bool // some member, at any depth, cannot be assigned to
	Fields   []Field
	Size     int64
	Align    int

	depth  int
	byName map[string]int // made for large records only
}

// Field is a member of a struct or union.
type Field struct {
	Name   string // empty for an anonymous struct or union
	Type   Type
	Offset int64
	Loc    diag.Loc

	Layout Layout
}

// Layout is what a program asks of the alignment of a record or a field. Zeros ask nothing.
type Layout struct {
	Packed   bool
	MinAlign int // the aligned attribute
	MaxAlign int // #pragma pack, which bounds that of a record's fields
}

// linearSearchFields is the most fields that are searched without a map.
const linearSearchFields = 32

// NewRecord returns a new, incomplete struct or union type.
func NewRecord(tag string, union bool) Type {
	return Type{Kind: Struct, Lanes: 1, info: &info{record: &Record{Tag: tag, Union: union, Align: 1}}}
}

// Define completes the record and gives each field its offset. Size stops growing beyond MaxSize.
func (r *Record) Define(fields []Field, layout Layout) {
	r.Fields, r.Complete, r.Align = fields, true, max(layout.MinAlign, 1)
	for i := range fields {
		f := &fields[i]
		align := f.Type.Align()
		if layout.Packed || f.Layout.Packed {
			align = 1
		}
		align = max(align, f.Layout.MinAlign)
		if layout.MaxAlign != 0 {
			align = min(align, layout.MaxAlign)
		}
		if !r.Union {
			f.Offset = abi.AlignUp(r.Size, align)
		}
		r.Size = min(max(r.Size, f.Offset+f.Type.Size()), MaxSize+1)
		r.Align = max(r.Align, align)
		r.depth = max(r.depth, f.Type.Depth()+1)
		inner := f.Type.Innermost()
		r.HasConst = r.HasConst || inner.Quals()&Const != 0 || inner.Kind == Struct && inner.Record().HasConst
	}
	r.Size = abi.AlignUp(r.Size, r.Align)
}

// Find returns the index of the field that has the name, or of the anonymous one that holds such a
// member. It returns -1 if there is neither.
func (r *Record) Find(name string) int {
	if len(r.Fields) <= linearSearchFields {
		return slices.IndexFunc(r.Fields, func(f Field) bool {
			return f.Name == name || f.Name == "" && f.Type.Record().Find(name) >= 0
		})
	}
	if r.byName == nil {
		r.byName = make(map[string]int, len(r.Fields))
		for i := len(r.Fields) - 1; i >= 0; i-- {
			r.Fields[i].members(func(f *Field) bool { r.byName[f.Name] = i; return true })
		}
	}
	if i, ok := r.byName[name]; ok {
		return i
	}
	return -1
}

// Members yields the named fields, with those of anonymous ones in their place.
func (r *Record) Members() iter.Seq[*Field] {
	return func(yield func(*Field) bool) { r.members(yield) }
}

func (r *Record) members(yield func(*Field) bool) bool {
	for i := range r.Fields {
		if !r.Fields[i].members(yield) {
			return false
		}
	}
	return true
}

func (f *Field) members(yield func(*Field) bool) bool {
	if f.Name == "" {
		return f.Type.Record().members(yield)
	}
	return yield(f)
}
