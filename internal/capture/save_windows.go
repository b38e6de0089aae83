package capture

import (
	"bytes"
	"os"
)

// Save writes the stored form to a file. Windows cannot replace one all at once.
func (l *Launch) Save(path string) error {
	var file bytes.Buffer
	if err := l.Encode(&file); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
}
