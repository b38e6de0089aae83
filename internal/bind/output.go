package bind

// This file prints and saves results.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/array"
	"github.com/trefoil-cl/trefoil/internal/atomicfile"
	"github.com/trefoil-cl/trefoil/internal/capture"
)

func (args *Arguments) addOutput(word string) error {
	name, path, named := strings.Cut(word, "=")
	if !named {
		var candidates []string
		for _, a := range args.list {
			if a.isWritable() {
				candidates = append(candidates, a.Name)
			}
		}
		if len(candidates) == 0 {
			return fmt.Errorf("-o %s: the kernel can write no buffer or image", word)
		} else if len(candidates) > 1 {
			return fmt.Errorf("-o %s: say which of %s to save, as in -o %s=%[1]s", word, strings.Join(candidates, ", "), candidates[len(candidates)-1])
		}
		name, path = candidates[0], word
	}
	a, err := args.find(name)
	if err != nil {
		return fmt.Errorf("-o %s: %w", word, err)
	}
	a.outputs = append(a.outputs, path)
	return nil
}

// checkOutputs finds what would fail in Deliver before a long run does.
func (a *argument) checkOutputs() error {
	for _, path := range a.outputs {
		var err error
		switch {
		case a.initial == nil:
			err = errors.New("only a buffer or an image can be saved")
		case path == "-":
		case formatOf(path) == noFormat:
			err = errors.New("the file must end in .npy, .png, .raw, .bin or .txt, or be - for standard output")
		case formatOf(path) == pngFormat:
			err = errors.Join(a.initial.CheckPNG(), checkDirectory(path))
		default:
			err = checkDirectory(path)
		}
		if err != nil {
			return fmt.Errorf("-o %s=%s: %w", a.Name, path, err)
		}
	}
	return nil
}

func checkDirectory(path string) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no directory %s", filepath.Dir(path))
	}
	return nil
}

// Deliver saves the results that were asked for. If none was, it prints those that the kernel
// changed, and those that began as zeros and so were meant for results.
func (args *Arguments) Deliver(after capture.Contents, stdout, stderr io.Writer) error {
	saving := false
	for _, a := range args.list {
		saving = saving || a.outputs != nil
	}
	var errs []error
	for _, a := range args.list {
		if a.outputs == nil && (saving || a.initial == nil || !a.isWritable()) {
			continue
		}
		result := &array.Array{Type: a.initial.Type, Shape: a.initial.Shape, Data: after.Of(a.arg)[:len(a.initial.Data)]}
		changed := !bytes.Equal(result.Data, a.initial.Data)
		if !saving && (changed || strings.HasPrefix(a.value, "zeros")) {
			_, err := fmt.Fprintf(stdout, "%s = %s\n", a.Name, result)
			errs = append(errs, err)
		}
		for _, path := range a.outputs {
			err := save(result, path, stdout)
			if errs = append(errs, err); err == nil && path != "-" {
				fmt.Fprintf(stderr, "saved %s (%s) to %s\n", a.Name, array.FormatShape(result.Shape), path)
			}
		}
	}
	return errors.Join(errs...)
}

func save(result *array.Array, path string, stdout io.Writer) (err error) {
	var file []byte
	switch formatOf(path) {
	case npyFormat:
		file, err = result.EncodeNPY()
	case pngFormat:
		file, err = result.EncodePNG()
	case rawFormat:
		file = result.Data
	default:
		file = result.Text()
	}
	if err != nil {
		return err
	}
	return WriteFile(path, file, stdout)
}

// WriteFile replaces a file all at once, so that a failure leaves the old one. The path - stands
// for stdout.
func WriteFile(path string, data []byte, stdout io.Writer) error {
	if path == "-" {
		_, err := stdout.Write(data)
		return err
	}
	if err := checkDirectory(path); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	if err := atomicfile.WriteFile(path, data); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
