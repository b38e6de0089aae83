package clhost

// This file finds the platforms' libraries, where the ICD loaders look for them.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const systemVendors = "/etc/OpenCL/vendors"

// Libraries lists those in OCL_ICD_FILENAMES, and then those that OCL_ICD_VENDORS leads to: folders
// of .icd files, such files, or libraries. Without it, the system's folder and that of the active
// conda environment serve.
func Libraries() (libraries []string, problems []error) {
	named := filepath.SplitList(os.Getenv("OCL_ICD_FILENAMES"))
	places := filepath.SplitList(os.Getenv("OCL_ICD_VENDORS"))
	usual := len(places) == 0
	if usual {
		places = []string{systemVendors}
		if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
			places = append(places, filepath.Join(prefix, systemVendors))
		}
	}
	for _, place := range places {
		found, err := librariesAt(place)
		if err != nil && (!usual || !errors.Is(err, fs.ErrNotExist)) {
			problems = append(problems, err)
		}
		named = append(named, found...)
	}
	for _, library := range named {
		if real, err := filepath.EvalSymlinks(library); err == nil && filepath.IsAbs(library) {
			library = real // conda links to the system's
		}
		// Go's runtime does not expect a second copy of itself in a process.
		if library != "" && !strings.HasPrefix(filepath.Base(library), "libtrefoil") && !slices.Contains(libraries, library) {
			libraries = append(libraries, library)
		}
	}
	return libraries, problems
}

func librariesAt(place string) (libraries []string, err error) {
	if strings.Contains(filepath.Base(place), ".so") {
		return []string{place}, nil
	}
	files := []string{place}
	if filepath.Ext(place) == ".icd" {
		if _, err := os.Stat(place); err != nil && filepath.Base(place) == place {
			files[0] = filepath.Join(systemVendors, place)
		}
	} else if files, err = icdFiles(place); err != nil {
		return nil, err
	}
	for _, file := range files {
		text, readErr := os.ReadFile(file)
		if err = errors.Join(err, readErr); readErr == nil {
			first, _, _ := strings.Cut(strings.TrimSpace(string(text)), "\n")
			libraries = append(libraries, strings.TrimSpace(first))
		}
	}
	return libraries, err
}

func icdFiles(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot look for platforms: %w", err)
	}
	var files []string
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".icd" {
			files = append(files, filepath.Join(folder, e.Name()))
		}
	}
	return files, nil
}
