package check

// This file checks reads and writes of images. The built-ins themselves touch nothing outside an image,
// so they always run. Races are sought in an array that has a digest of each pixel that was written.

import (
	"slices"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// coordinateLanes returns the lanes that hold x, y, and z or the layer; or -1.
func coordinateLanes(image clstd.Kind) [3]int {
	switch image {
	case clstd.Image1D, clstd.Image1DBuffer:
		return [3]int{0, -1, -1}
	case clstd.Image1DArray:
		return [3]int{0, -1, 1}
	case clstd.Image2D, clstd.Image2DDepth:
		return [3]int{0, 1, -1}
	}
	return [3]int{0, 1, 2}
}

func (w *writer) image(v ir.Value) {
	f, args := w.f, slices.Clone(w.f.Args(v))
	signature, _ := clstd.Parse(f.Callee(v).Name) // the library made the name
	writes, image, kind := w.roles[f.Callee(v)] == roleImageWrite, w.pointer(args[0]), signature.Params[0].Kind
	coordinates, sampled := args[1], !writes && len(args) == 3
	if sampled {
		coordinates = args[2]
	}
	unset, at := f.ConstBool(false), slices.Repeat([]ir.Value{f.Const(ir.I32, 0)}, 3)
	for axis, lane := range coordinateLanes(kind) {
		if lane < 0 {
			continue
		}
		if !w.isSet(coordinates) {
			unset = w.or(unset, w.nonZero(w.Extract(w.shadow(coordinates), lane)))
		}
		if axis < 2 || !sampled || kind == clstd.Image3D { // a sampler clamps the layer
			at[axis] = w.Extract(coordinates, lane)
		}
	}
	w.rarely(unset, func() {
		w.reportUnset(coordinates, w.site(site{action: useInCoordinate, value: w.at(coordinates).original}))
	})
	if f.Type(coordinates).IsFloat() {
		return
	}
	mode, action, exact := modeRead, actImageRead, w.Not(unset)
	if sampled {
		const addressing = abi.AddressClampToEdge | abi.AddressClamp | abi.AddressMirroredRepeat
		exact = w.Op(ir.OpAnd, exact, w.Not(w.hasBits(args[1], int64(addressing))))
	}
	if writes {
		mode, action = modeWrite, actImageWrite
		w.requireColor(args[2])
	}
	site := w.site(site{action: action})
	w.when(exact, func() {
		sizes := w.Offset(image.address, int64(unsafe.Offsetof(abi.Image{}.Width)))
		pixel := w.call("pixel_number", w.thread, w.who(site), image.tag, sizes, at[0], at[1], at[2])
		if !image.class.tracked() {
			return
		}
		w.when(w.OpImm(ir.OpNe, pixel, -1), func() {
			offset, value := w.OpImm(ir.OpMul, pixel, pixelBytes), w.number(0)
			digests := w.field(w.OpImm(ir.OpAnd, image.tag, tagIndex), unsafe.Offsetof(row.Base))
			if writes {
				value = w.spill(w.digest(args[2]))
			}
			w.call("track", w.thread, w.who(site), image.tag, offset, w.Op(ir.OpAdd, digests, offset), w.number(pixelBytes), w.number(int64(mode)), value)
		})
	})
}

// requireColor reports a color of which no lane is initialised. An image may not store the others.
func (w *writer) requireColor(color ir.Value) {
	if !w.isSet(color) {
		someSet := w.anyBit(w.OpImm(ir.OpEq, w.shadow(color), 0))
		w.rarely(w.Not(someSet), func() { w.reportUnset(color, w.site(site{action: useInImage, value: w.at(color).original})) })
	}
}

func (w *writer) digest(color ir.Value) ir.Value {
	t, digest := shadowType(w.f.Type(color)), w.number(0)
	bits := w.Op(ir.OpAnd, w.Convert(ir.OpBitcast, t, color), w.Not(w.shadow(color)))
	for lane := range t.Lanes() {
		digest = w.mix(digest, w.Extract(bits, lane))
	}
	return w.as(ir.I32, w.OpImm(ir.OpLShr, w.mix(digest, digest), 32))
}
