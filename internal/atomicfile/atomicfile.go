// Package atomicfile replaces a file all at once, so that a failure leaves the old one.
package atomicfile

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// WriteFile is Write for contents that are at hand.
func WriteFile(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Write gives a file what fill writes. The file keeps its mode, a symbolic link to it stays one, and
// a device or pipe is written in place. It does not wait for the disk, which can take longer than a whole build.
func Write(path string, fill func(io.Writer) error) error {
	old, missing := os.Stat(path)
	if missing == nil && !old.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(file), file.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return replace(path, func(file *os.File) error {
		if missing == nil {
			_ = file.Chmod(old.Mode().Perm()) // not every file system has modes
		}
		return fill(file)
	})
}

// Install puts a file that all may read, whatever the umask, in the place of whatever is at path. It
// follows no link there, and waits for the disk.
func Install(path string, data []byte) error {
	return replace(path, func(file *os.File) error {
		_, err := file.Write(data)
		return errors.Join(err, file.Chmod(0o644), file.Sync())
	})
}

func replace(path string, fill func(*os.File) error) error {
	temporary := filepath.Join(filepath.Dir(path), ".trefoil-"+strconv.FormatUint(rand.Uint64(), 36))
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		failure.Path = path // the user knows of no other
	}
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file), file.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // the first error is the one to tell
	}
	return err
}
