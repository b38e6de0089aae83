package main

import (
	"image"
	"image/color"
	"testing"
)

func TestDraw(t *testing.T) {
	picture, black := image.NewRGBA(image.Rect(0, 0, 16, 10)), color.RGBA{A: 255}
	if err := draw(t.Context(), "cpu", picture, 50); err != nil {
		t.Fatal(err)
	}
	if inside, outside := picture.RGBAAt(8, 5), picture.RGBAAt(15, 9); inside != black || outside == black || outside.A != 255 {
		t.Errorf("the set is %v, and a point outside it %v", inside, outside)
	}
}
