package main

// This file runs another program with Trefoil's ICD as its only OpenCL platform.

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/trefoil-cl/trefoil/internal/install"
)

const libraryName = install.LibraryName

const libraryHelp = "The program needs " + libraryName + ", which is sought at $TREFOIL_LIBRARY, or else beside this command."

func findLibrary() (string, error) {
	if path := os.Getenv("TREFOIL_LIBRARY"); path != "" {
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return "", fmt.Errorf("TREFOIL_LIBRARY is %s, which is not a file; it should name %s", path, libraryName)
		}
		return filepath.Abs(path)
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	beside := filepath.Join(filepath.Dir(self), libraryName)
	for _, path := range []string{beside, filepath.Join(filepath.Dir(self), "..", "lib", libraryName)} {
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("this needs Trefoil's ICD, %s, beside the command or named by TREFOIL_LIBRARY\n"+
		"In Trefoil's source, with a C compiler installed, build it with:\n"+
		"  go build -buildmode=c-shared -o %s ./cmd/libtrefoil", libraryName, beside)
}

// runOnTrefoil runs a program with more variables in its environment. If the program fails, the error
// is an exitStatus as a shell would give it.
func runOnTrefoil(argv []string, stdout io.Writer, environment ...string) error {
	library, err := findLibrary()
	if err != nil {
		return err
	}
	vendors, err := os.MkdirTemp("", "trefoil-vendors-") // the one form that all loaders take
	if err != nil {
		return err
	}
	defer os.RemoveAll(vendors)
	if err := os.WriteFile(filepath.Join(vendors, "trefoil.icd"), []byte(library+"\n"), 0o600); err != nil {
		return err
	}
	c := exec.Command(argv[0], argv[1:]...)
	c.Stdin, c.Stdout, c.Stderr = os.Stdin, stdout, os.Stderr
	for _, name := range []string{"OCL_ICD_FILENAMES", "OCL_ICD_DEFAULT_PLATFORM"} {
		if err := os.Unsetenv(name); err != nil {
			return err
		}
	}
	c.Env = append(append(os.Environ(), "OCL_ICD_VENDORS="+vendors+string(filepath.Separator)), environment...)
	return waitFor(c)
}

// waitFor outlives the program, so that the command can report and tidy up after an interrupt.
func waitFor(c *exec.Cmd) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer close(signals)
	defer signal.Stop(signals)
	if err := c.Start(); err != nil {
		return err
	}
	go func() {
		for s := range signals {
			if s != os.Interrupt && s != syscall.SIGQUIT { // a terminal sends those to the program too
				_ = c.Process.Signal(s) // it may have ended
			}
		}
	}()
	err := c.Wait()
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		fmt.Fprintf(os.Stderr, "trefoil: %s: %v\n", c.Args[0], exit)
		return exitStatus(128 + int(status.Signal()))
	}
	return exitStatus(exit.ExitCode())
}
