package bind

// This file makes the data of an argument: from a list, a generator or a file.

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/array"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

type format uint8

const (
	noFormat format = iota
	npyFormat
	pngFormat
	rawFormat
	textFormat // for results only
)

func formatOf(path string) format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".npy":
		return npyFormat
	case ".png":
		return pngFormat
	case ".raw", ".bin":
		return rawFormat
	case ".txt":
		return textFormat
	}
	return noFormat
}

var generators = []string{"zeros", "ones", "range", "random"}

// ParseSize reads "640,480" or "640x480".
func ParseSize(text string) ([]int, error) {
	var size []int
	for word := range strings.SplitSeq(strings.ReplaceAll(text, "x", ","), ",") {
		n, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || n < 0 {
			return nil, fmt.Errorf("'%s' is not a size such as 1024 or 640,480", text)
		}
		size = append(size, n)
	}
	return size, nil
}

// readArray makes the contents of a buffer or image. Its elements have type t, but those from a
// .npy file or a picture have fileType, which may be nil for the file's own.
func (args *Arguments) readArray(a *argument, t, fileType *array.Type) (*array.Array, error) {
	word, size, sized := strings.Cut(a.value, ":")
	switch path, _ := cutChannels(a.value); {
	case formatOf(path) == rawFormat:
		return args.shaped(args.readFile(t, a.value))
	case formatOf(path) != noFormat:
		return args.shaped(args.readFile(fileType, a.value))
	case !slices.Contains(generators, word):
		list, err := array.ParseList(t, a.value)
		if err != nil {
			return nil, explain(a.value, err)
		}
		return args.shaped(list, nil)
	}
	shape := args.global
	if sized {
		var err error
		if shape, err = ParseSize(size); err != nil {
			return nil, err
		}
	}
	result, err := args.limit.New(t, shape...)
	if err != nil {
		return nil, err
	}
	switch word {
	case "ones":
		result.Fill(func(int) float64 { return 1 })
	case "range":
		result.Fill(func(i int) float64 { return float64(i) })
	case "random": // the same in every run, but not for every parameter
		result.FillRandom(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(a.Name))), 0).Uint64)
	}
	return args.shaped(result, nil)
}

// shaped gives a flat array the shape of the launch, if it has an element for each work-item.
func (args *Arguments) shaped(a *array.Array, err error) (*array.Array, error) {
	if err != nil {
		return nil, err
	}
	items := 1
	for _, n := range args.global {
		items *= n
	}
	if len(a.Shape) == 1 && a.Len() == items {
		a.Shape = args.global
	}
	return a, nil
}

// explain replaces the error of a list with a better one, if the value was meant as something else.
func explain(value string, err error) error {
	if strings.Contains(value, "\n") { // the contents of a file
		return err
	}
	if _, statErr := os.Stat(value); statErr == nil || strings.Contains(value, "/") && !strings.Contains(value, ",") {
		return errors.New("a file must end in .npy, .png, .raw or .bin")
	}
	if value == "" || !strings.ContainsAny(value[:1], "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") {
		return err
	}
	word, _, _ := strings.Cut(value, ":")
	if near := diag.Closest(word, slices.Values(generators)); near != "" {
		return fmt.Errorf("there is no generator '%s'; did you mean '%s'?", word, near)
	}
	return errors.New("expected a list of numbers; zeros, ones, range or random, with :SIZE if need be; or a .npy, .png, .raw or .bin file")
}

// readValue makes a scalar, vector or struct.
func (args *Arguments) readValue(t *array.Type, value string) (*array.Array, error) {
	if formatOf(value) == noFormat {
		return array.ParseValue(t, value)
	}
	a, err := args.readFile(t, value)
	if err == nil && a.Len() != 1 {
		return nil, fmt.Errorf("the parameter is one %s, but the file has %d", t, a.Len())
	}
	return a, err
}

// cutChannels splits "photo.png:rgb".
func cutChannels(value string) (path string, channels int) {
	for suffix, channels := range map[string]int{":gray": 1, ":grey": 1, ":rgb": 3, ":rgba": 4} {
		if path, ok := strings.CutSuffix(value, suffix); ok && formatOf(path) == pngFormat {
			return path, channels
		}
	}
	return value, 0
}

func (args *Arguments) readFile(t *array.Type, value string) (*array.Array, error) {
	path, channels := cutChannels(value)
	if formatOf(path) == textFormat {
		return nil, errors.New("a file must end in .npy, .png, .raw or .bin; pass text as a list")
	}
	if info, err := os.Stat(path); err == nil && info.Size() > int64(args.limit) {
		return nil, fmt.Errorf("the file exceeds the device's limit of %d bytes", args.limit)
	}
	file, err := os.ReadFile(path)
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, e.Err // the caller shows the path
	} else if err != nil {
		return nil, err
	}
	switch formatOf(path) {
	case npyFormat:
		return args.limit.DecodeNPY(t, file)
	case pngFormat:
		return args.limit.DecodePNG(t, channels, file)
	}
	return array.DecodeRaw(t, file)
}
