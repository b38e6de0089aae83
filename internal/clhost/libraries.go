package clhost

// This file finds the platforms' libraries, where the ICD loaders look for them.

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const systemVendors = "/etc/OpenCL/vendors"

// Places lists what OCL_ICD_VENDORS or OPENCL_VENDOR_PATH has chosen: folders of .icd files, such
// files, or libraries. Without those, the system's folder and that of the active conda environment serve.
func Places() (places []string, chosen bool) {
	if places = filepath.SplitList(cmp.Or(os.Getenv("OCL_ICD_VENDORS"), os.Getenv("OPENCL_VENDOR_PATH"))); len(places) > 0 {
		return places, true
	}
	places = []string{systemVendors}
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		places = append(places, filepath.Join(prefix, systemVendors))
	}
	return places, false
}

// Libraries lists those in OCL_ICD_FILENAMES, and then those that the Places lead to.
func Libraries() (libraries []string, problems []error) {
	named := filepath.SplitList(os.Getenv("OCL_ICD_FILENAMES"))
	places, chosen := Places()
	for _, place := range places {
		found, err := librariesAt(place)
		if err != nil && (chosen || !errors.Is(err, fs.ErrNotExist)) {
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
	files, err := ICDFiles(place)
	if err != nil {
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

// ICDFiles lists those at one of the Places that is not a library.
func ICDFiles(place string) ([]string, error) {
	if filepath.Ext(place) == ".icd" {
		if _, err := os.Stat(place); err != nil && filepath.Base(place) == place {
			place = filepath.Join(systemVendors, place)
		}
		return []string{place}, nil
	}
	entries, err := os.ReadDir(place)
	if err != nil {
		return nil, fmt.Errorf("cannot look for platforms: %w", err)
	}
	var files []string
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".icd" {
			files = append(files, filepath.Join(place, e.Name()))
		}
	}
	return files, nil
}
