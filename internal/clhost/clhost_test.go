package clhost

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/child"
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/testenv"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	os.Exit(m.Run())
}

const patience = 2 * time.Minute

var installed = sync.OnceValue(func() []Device {
	devices, _ := Devices(patience)
	return devices
})

func client(t *testing.T) *Client {
	if len(installed()) == 0 {
		testenv.Missing(t, "another OpenCL platform, such as pocl-opencl-icd,")
	}
	c := NewClient(installed()[0])
	t.Cleanup(c.Close)
	return c
}

func launchOf(program capture.Program) *capture.Launch {
	l := &capture.Launch{Program: program, Kernel: "k", Global: []uint64{1}}
	l.Args = append(l.Args, l.AddMemory(make([]byte, 6)))
	return l
}

func TestIncludesMacrosAndLinking(t *testing.T) {
	l := launchOf(capture.Program{Units: []capture.Unit{
		{
			Source: compile.Source{
				Name: "src/k.cl",
				Text: `#include "beside.h"
					#include <deep/a.h>
					#include "/no/such/folder/absolute.h"
					#include "given.h"
					uchar other(void);
					kernel void k(global uchar *out) {
						out[0] = BESIDE; out[1] = UP; out[2] = ABSOLUTE; out[3] = GIVEN; out[4] = SUM; out[5] = other();
					}`,
				Headers: map[string]string{"given.h": "#define GIVEN 4"},
				Files: map[string]string{
					"src/beside.h": "#define BESIDE 1", "../../lib/deep/a.h": `#include "../up.h"`,
					"../../lib/up.h": "#define UP 2", "/no/such/folder/absolute.h": "#define ABSOLUTE 3",
				},
			},
			Options: `-I ../../lib -D "SUM=2 + 3"`,
		},
		{Source: compile.Source{Text: "uchar other(void) { return N; }"}, Options: "-DN=6"},
	}})
	result, err := client(t).Run(l, patience)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := result.Contents[0], []byte{1, 2, 3, 4, 5, 6}; !bytes.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEveryKindOfArgument(t *testing.T) {
	l, err := capture.Load("../capture/testdata/every-v1.zip", 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	c := client(t)
	result, err := c.Run(l, patience)
	if r, ok := errors.AsType[*Refusal](err); ok && strings.Contains(r.Log, "program scope variable") { // they are optional
		text := &l.Program.Units[0].Source.Text
		*text, l.Variables = strings.NewReplacer("global int launches = 100;", "", "++launches", "102").Replace(*text), nil
		result, err = c.Run(l, patience)
	}
	if err != nil {
		t.Fatal(err)
	}
	for arg, want := range map[int][]int32{0: {7, 41, 20, 1, 12, 43, 321, 17, 3, 102}, 12: {0, 0, 0, 0, 1, 2, 3, 4}} {
		got := make([]int32, len(want))
		if _, err := binary.Decode(result.Contents.Of(&l.Args[arg]), binary.LittleEndian, got); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s is %v, not %v", l.ArgName(arg), got, want)
		}
	}
}

func TestEachRunHasItsOwnPrintedText(t *testing.T) {
	c := client(t)
	for _, text := range []string{"first", "second"} {
		source := `kernel void k(global uchar *out) { printf("` + text + ` %d\n", out[0] + 7); }`
		result, err := c.Run(launchOf(capture.SourceProgram("", source, "")), patience)
		if err != nil || result.Printed != text+" 7\n" {
			t.Errorf("%s gave %+v and %v", source, result, err)
		}
	}
}

func TestFailuresAreResults(t *testing.T) {
	c := client(t)
	run := func(body string, limit time.Duration) error {
		_, err := c.Run(launchOf(capture.SourceProgram("", "kernel void k(global volatile uchar *out) {"+body+"}", "")), limit)
		return err
	}
	err := run("nonsense;", patience)
	if r, ok := errors.AsType[*Refusal](err); !ok || r.Stage != Building || r.Code != cl.BuildProgramFailure || !strings.Contains(r.Error(), "nonsense") {
		t.Errorf("a wrong program gave %#v", err)
	}
	err = run("*(global volatile uchar *)(size_t)(out[0] + 8) = 1;", patience)
	if f, ok := errors.AsType[*child.Failure](err); !ok || f.Stage != Running || f.Limit != 0 {
		t.Errorf("a wild store gave %#v", err)
	}
	err = run("while (out[0] == 0);", time.Second)
	if f, ok := errors.AsType[*child.Failure](err); !ok || f.Limit != time.Second {
		t.Errorf("an endless loop gave %#v", err)
	}
}

func TestLibraries(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"vendors/b.icd": "libb.so\r\n", "vendors/a.icd": "liba.so", "vendors/own.icd": "/lib/libtrefoil.so\n",
		"vendors/README": "libnot.so", "one.icd": "libone.so", "conda/etc/OpenCL/vendors/c.icd": "libconda.so",
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	t.Setenv("CONDA_PREFIX", "conda")
	t.Setenv("OCL_ICD_FILENAMES", "libb.so")
	t.Setenv("OCL_ICD_VENDORS", strings.Join([]string{"vendors", "one.icd", "libdirect.so.1", "missing"}, string(filepath.ListSeparator)))
	libraries, problems := Libraries()
	if diff := cmp.Diff([]string{"libb.so", "liba.so", "libone.so", "libdirect.so.1"}, libraries); diff != "" || len(problems) != 1 {
		t.Errorf("problems %v, and libraries:\n%s", problems, diff)
	}
	if devices, problems := Devices(patience); len(devices) != 0 || len(problems) != 5 {
		t.Errorf("libraries that do not exist gave %v and %v", devices, problems)
	}
	t.Setenv("OCL_ICD_VENDORS", "")
	if libraries, _ = Libraries(); libraries[len(libraries)-1] != "libconda.so" {
		t.Errorf("the conda environment's is not last in %v", libraries)
	}
}

func TestMirrorKeepsEveryPathInside(t *testing.T) {
	paths := []string{"../../../x.h", "/../../etc/x.h", "a/../../../../b.h", "."}
	m := newMirror("root", paths)
	for _, path := range paths {
		if got := m.path(path); !strings.HasPrefix(got, "root"+string(filepath.Separator)) {
			t.Errorf("%s went to %s", path, got)
		}
	}
}
