package array

// This file reads and writes pictures. A channel goes from 0 to 1 in a float, to 65535 in a ushort
// and to 255 in any other integer, but a lone uint holds a whole pixel: the bytes R, G, B and A.

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// white is the value of a channel at its brightest.
func (s Scalar) white() float64 {
	switch {
	case s.Kind == ir.DeclFloat:
		return 1
	case s == Uint16:
		return math.MaxUint16
	}
	return math.MaxUint8
}

func (t *Type) isPackedPixel() bool { return len(t.slots) == 1 && t.slots[0].Scalar == Uint32 }

func (t *Type) checkPixel() error {
	if _, uniform := t.Scalar(); !uniform || t.Numbers() > 4 {
		return fmt.Errorf("%s is no pixel, which has 1 to 4 numbers of one type", t)
	}
	return nil
}

// DecodePNG reads a picture into elements of 1 to 4 numbers: grey, grey and alpha, RGB or RGBA. For
// a scalar t, channels may ask for that many elements to a pixel; otherwise it is 0. A nil t stands
// for RGBA at the file's own depth.
func (limit Limit) DecodePNG(t *Type, channels int, file []byte) (*Array, error) {
	config, err := png.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	if model := config.ColorModel; t == nil && (model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model) {
		t = Vector(Uint16, 4)
	} else if t == nil {
		t = Vector(Uint8, 4)
	}
	if err := t.checkPixel(); err != nil {
		return nil, err
	}
	shape := []int{config.Width, config.Height}
	switch {
	case channels > 0 && t.Numbers() > 1 && channels != t.Numbers():
		return nil, fmt.Errorf("%s has %d channels, not %d", t, t.Numbers(), channels)
	case channels > 1 && t.Numbers() == 1:
		shape = []int{channels, config.Width, config.Height}
	}
	a, err := limit.New(t, shape...)
	if err != nil {
		return nil, err
	}
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	if channels == 0 && t.isPackedPixel() {
		return a, (&Array{Vector(Uint8, 4), shape, a.Data}).setPixels(picture, false)
	}
	return a, a.setPixels(picture, channels == 0 && t.Numbers() == 1)
}

func (a *Array) setPixels(picture image.Image, mustBeGrey bool) error {
	width, height := picture.Bounds().Dx(), picture.Bounds().Dy()
	channels := a.numbers() / (width * height)
	for pixel := range width * height {
		c := straight(picture.At(pixel%width, pixel/width))
		values := [4]uint16{c.R, c.G, c.B, c.A}
		if mustBeGrey && (c.R != c.G || c.G != c.B) {
			return fmt.Errorf("the picture is in colour, and a %s holds one channel; add :gray, :rgb or :rgba to its name", a.Type)
		}
		if channels <= 2 {
			values = [4]uint16{color.Gray16Model.Convert(color.RGBA64(c)).(color.Gray16).Y, c.A}
		}
		for i := range channels {
			s, to := a.number(pixel*channels + i)
			x := float64(values[i]) / math.MaxUint16 * s.white()
			if s.Kind != ir.DeclFloat {
				x = math.Round(x)
			}
			s.setBits(to, s.encode(x))
		}
	}
	return nil
}

// straight widens a colour without passing through premultiplied alpha, which would lose precision.
func straight(c color.Color) color.NRGBA64 {
	if c, ok := c.(color.NRGBA); ok {
		const widen = 0x101
		return color.NRGBA64{R: uint16(c.R) * widen, G: uint16(c.G) * widen, B: uint16(c.B) * widen, A: uint16(c.A) * widen}
	}
	return color.NRGBA64Model.Convert(c).(color.NRGBA64)
}

// CheckPNG says why the array makes no picture, if it does not.
func (a *Array) CheckPNG() error {
	if err := a.Type.checkPixel(); err != nil {
		return err
	}
	if len(a.Shape) == 2 || len(a.Shape) == 3 && a.Shape[0] <= 4 && a.Type.Numbers() == 1 {
		return nil
	}
	return errors.New("a picture needs a size of WIDTHxHEIGHT, or for scalars CHANNELSxWIDTHxHEIGHT, not " + FormatShape(a.Shape))
}

// EncodePNG returns a picture of 16 bits to a channel for ushorts, and of 8 otherwise.
func (a *Array) EncodePNG() ([]byte, error) {
	if err := a.CheckPNG(); err != nil {
		return nil, err
	}
	if len(a.Shape) == 2 && a.Type.isPackedPixel() {
		a = &Array{Vector(Uint8, 4), a.Shape, a.Data}
	}
	bounds := image.Rect(0, 0, a.Shape[len(a.Shape)-2], a.Shape[len(a.Shape)-1])
	channels := a.numbers() / (bounds.Dx() * bounds.Dy())
	var picture image.Image
	var pix []byte
	deep := a.Type.slots[0].Scalar == Uint16
	switch {
	case channels == 1 && deep:
		p := image.NewGray16(bounds)
		picture, pix = p, p.Pix
	case channels == 1:
		p := image.NewGray(bounds)
		picture, pix = p, p.Pix
	case deep:
		p := image.NewNRGBA64(bounds)
		picture, pix = p, p.Pix
	default:
		p := image.NewNRGBA(bounds)
		picture, pix = p, p.Pix
	}
	a.appendPixels(pix[:0], channels, deep)
	var file bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, picture)
	return file.Bytes(), err
}

func (a *Array) appendPixels(pix []byte, channels int, deep bool) {
	const opaque = -1
	sources := [...][]int{1: {0}, 2: {0, 0, 0, 1}, 3: {0, 1, 2, opaque}, 4: {0, 1, 2, 3}}[channels]
	for first := 0; first < a.numbers(); first += channels {
		for _, source := range sources {
			x := 1.0
			if source != opaque {
				s, from := a.number(first + source)
				if x = min(s.value(s.bits(from))/s.white(), 1); !(x > 0) { // NaN too
					x = 0
				}
			}
			if deep {
				level := uint16(float64(x*math.MaxUint16) + 0.5)
				pix = append(pix, byte(level>>8), byte(level))
			} else {
				pix = append(pix, byte(float64(x*math.MaxUint8)+0.5))
			}
		}
	}
}
