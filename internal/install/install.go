// Package install registers Trefoil's ICD with the loaders of a system, a conda environment or a
// virtualenv, and takes it away again.
package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/atomicfile"
)

// LibraryName is that of the ICD.
const LibraryName = "libtrefoil.so"

const vendors = "etc/OpenCL/vendors"

// Place is where the ICD is registered.
type Place struct {
	Name    string
	Library string // the copy of the ICD
	root    string
	// named is Library as programs will see it, which differs in a system that is being staged.
	named string
	// sitePackages is set for a virtualenv, which no loader looks in unless it is told to.
	sitePackages string
}

// System is the system whose files are under root.
func System(root string) (*Place, error) {
	const library = "/usr/local/lib/trefoil/" + LibraryName
	root, err := filepath.Abs(root)
	return &Place{Name: "the system", root: root, Library: filepath.Join(root, library), named: library}, err
}

func environment(kind, prefix, marker string) (*Place, error) {
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(prefix, marker)); err != nil {
		return nil, fmt.Errorf("%s is not a %s: it has no %s", prefix, kind, marker)
	}
	library := filepath.Join(prefix, "lib", "trefoil", LibraryName)
	return &Place{Name: "the " + kind + " " + prefix, root: prefix, Library: library, named: library}, nil
}

// Conda is the conda environment at prefix.
func Conda(prefix string) (*Place, error) {
	return environment("conda environment", prefix, "conda-meta")
}

// Virtualenv is the Python virtual environment at prefix.
func Virtualenv(prefix string) (*Place, error) {
	p, err := environment("virtualenv", prefix, "pyvenv.cfg")
	if err != nil {
		return nil, err
	}
	found, _ := fs.Glob(os.DirFS(p.root), "lib/*/site-packages") // the pattern is well formed
	if len(found) != 1 {
		return nil, fmt.Errorf("%s should have one lib/*/site-packages, and has %d", p.root, len(found))
	}
	p.sitePackages = filepath.Join(p.root, found[0])
	return p, nil
}

// ICDFile is the file that names the library to a loader.
func (p *Place) ICDFile() string { return filepath.Join(p.root, vendors, "trefoil.icd") }

func (p *Place) startUpFile() string { return filepath.Join(p.sitePackages, "trefoil_icd.pth") }

// TellsPython reports whether a virtualenv's Python points loaders at the folder of ICDFile.
func (p *Place) TellsPython() bool {
	_, err := os.Stat(p.startUpFile())
	return err == nil
}

// checkNotPackaged keeps off the files that the package manager owns.
func (p *Place) checkNotPackaged() error {
	if text, err := os.ReadFile(p.ICDFile()); err == nil && strings.TrimSpace(string(text)) == "/usr/lib/"+LibraryName {
		return fmt.Errorf("%s belongs to the trefoil package, which has registered it already; upgrade or remove that instead", p.ICDFile())
	}
	return nil
}

// Install copies the library and registers the copy. Programs that are running keep the one that they have.
func (p *Place) Install(library string) error {
	if err := p.checkNotPackaged(); err != nil {
		return err
	}
	code, err := os.ReadFile(library)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(code, []byte("\x7fELF")) || !bytes.Contains(code, []byte("clIcdGetPlatformIDsKHR")) {
		return fmt.Errorf("%s is not an OpenCL driver", library)
	}
	if err := put(p.Library, code); err != nil {
		return err
	}
	if err := put(p.ICDFile(), []byte(p.named+"\n")); err != nil || p.sitePackages == "" {
		return err
	}
	return p.tellPython()
}

// tellPython has the environment's Python point loaders at its folder of drivers. That takes the place
// of the system's folder, so it links to what that holds.
func (p *Place) tellPython() error {
	folder := filepath.Dir(p.ICDFile())
	p.removeLinks()
	others, _ := filepath.Glob(filepath.Join("/", vendors, "*.icd")) // the pattern is well formed
	for _, other := range others {
		if err := os.Symlink(other, filepath.Join(folder, filepath.Base(other))); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	line := fmt.Sprintf("import os, sys; os.environ.setdefault('OCL_ICD_VENDORS', os.path.join(sys.prefix, '%s/'))\n", vendors)
	return put(p.startUpFile(), []byte(line))
}

func (p *Place) removeLinks() {
	folder := filepath.Dir(p.ICDFile())
	entries, _ := os.ReadDir(folder) // without the folder there are no links
	for _, e := range entries {
		link := filepath.Join(folder, e.Name())
		if target, err := os.Readlink(link); err == nil && target == filepath.Join("/", vendors, e.Name()) {
			_ = os.Remove(link) // one that stays does no harm
		}
	}
}

// Uninstall removes what Install wrote, and reports whether there was any.
func (p *Place) Uninstall() (found bool, err error) {
	if err := p.checkNotPackaged(); err != nil {
		return false, err
	}
	files := []string{p.ICDFile(), p.Library}
	if p.sitePackages != "" {
		files = append([]string{p.startUpFile()}, files...)
	}
	for _, file := range files {
		if err := os.Remove(file); err == nil {
			found = true
		} else if !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	if found && p.sitePackages != "" {
		p.removeLinks()
	}
	_ = os.Remove(filepath.Dir(p.Library)) // it stays if it holds something else
	return found, nil
}

func put(path string, data []byte) error {
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	return atomicfile.Install(path, data)
}

// makeFolder is os.MkdirAll for folders that all may read, whatever the umask.
func makeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	return os.Chmod(path, 0o755)
}
