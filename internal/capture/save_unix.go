//go:build !windows

package capture

import (
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Save writes the stored form to a file all at once, so that a failure leaves the old one.
func (l *Launch) Save(path string) error {
	file, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o666), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // it does nothing after a success
	if err := l.Encode(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
