// Command mandelbrot draws the Mandelbrot set with an OpenCL kernel. An interrupt stops the kernel.
//
//	go run ./examples/mandelbrot -device cpu -o mandelbrot.png
package main

import (
	"bytes"
	"context"
	_ "embed"
	"flag"
	"image"
	"image/png"
	"log"
	"os"
	"os/signal"

	"github.com/trefoil-cl/trefoil"
)

//go:embed mandelbrot.cl
var source string

// view is the kernel's struct view. Run checks that the two agree.
type view struct {
	Centre [2]float32
	Step   float32
	Rounds int32
}

func draw(ctx context.Context, deviceName string, picture *image.RGBA, rounds int32) error {
	device, err := trefoil.Open(deviceName)
	if err != nil {
		return err
	}
	defer device.Close()
	program, err := device.Build(source, nil)
	if err != nil {
		return err
	}
	size := picture.Rect.Size()
	v := view{Centre: [2]float32{-0.6, 0}, Step: 2.5 / float32(size.Y), Rounds: rounds}
	return program.Run(ctx, "mandelbrot", trefoil.Range(size.X, size.Y), v, picture.Pix)
}

func main() {
	log.SetFlags(0)
	device := flag.String("device", "cpu", "the `device` to draw on: cpu or gpu")
	output := flag.String("o", "mandelbrot.png", "the `file` to write")
	rounds := flag.Int("rounds", 500, "the most `iterations` for a pixel")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	picture := image.NewRGBA(image.Rect(0, 0, 1280, 720))
	err := draw(ctx, *device, picture, int32(min(*rounds, 1<<31-1)))
	stop()
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(*output, file.Bytes(), 0o666); err != nil {
		log.Fatal(err)
	}
}
