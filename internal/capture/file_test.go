package capture

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

// The files in testdata are captures of version 1, which every release must read. Never change them.
var kept = map[string][]int32{"testdata/every-v1.zip": everyResult, "testdata/linked-v1.zip": linkedResult}

func unpacked(file []byte) fstest.MapFS {
	archive, files := must(zip.NewReader(bytes.NewReader(file), int64(len(file)))), fstest.MapFS{}
	for _, f := range archive.File {
		files[f.Name] = &fstest.MapFile{Data: must(fs.ReadFile(archive, f.Name))}
	}
	return files
}

func packed(files fs.FS) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	ok(archive.AddFS(files))
	ok(archive.Close())
	return file.Bytes()
}

func TestVersion1(t *testing.T) {
	for name, want := range kept {
		l := must(Load(name, 1<<20))
		if diff := cmp.Diff(want, replay(l)); diff != "" {
			t.Errorf("%s gives another result:\n%s", name, diff)
		}
		if diff := cmp.Diff(unpacked(must(os.ReadFile(name))), unpacked(stored(l))); diff != "" {
			t.Errorf("%s is written in another way:\n%s", name, diff)
		}
	}
}

func TestUnpackedAndPackedAgain(t *testing.T) {
	files, dir := unpacked(must(os.ReadFile("testdata/every-v1.zip"))), t.TempDir()
	manifest := files[manifestName]
	manifest.Data = append([]byte("\ufeff"), bytes.ReplaceAll(manifest.Data, []byte("\n"), []byte("\r\n"))...)
	folder := filepath.Join(dir, "every")
	ok(os.CopyFS(folder, files))
	again := filepath.Join(t.TempDir(), "no-ending")
	ok(os.WriteFile(again, packed(os.DirFS(dir)), 0o666))
	for _, name := range []string{folder, filepath.Join(folder, manifestName), again} {
		if l, err := Load(name, 1<<20); err != nil || !Is(name) || !cmp.Equal(replay(l), everyResult) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWrongManifests(t *testing.T) {
	original := must(os.ReadFile("testdata/every-v1.zip"))
	for _, c := range []struct{ from, to, want string }{
		{`"version": 1,`, `"version": 2, "units": 7,`, "format version 2, and this release reads up to 1"},
		{`"trefoil-capture"`, `"other"`, "this is not a capture"},
		{`"kernel": "every",`, `"kernel": "every"`, "launch.json:5: invalid character"},
		{`"kernel": "every"`, `"kernel": 1`, `launch.json:4: "kernel" cannot be this number`},
		{`"global"`, `"globl"`, `unknown field "globl"`},
		{`"global": [`, `"global": [0,`, "the global size must be"},
		{`"memory/1.bin"`, `"memory/99.bin"`, "memory/99.bin is missing"},
		{`"memory/1.bin"`, `"../1.bin"`, "not the name of a file within the capture"},
		{`"memory/1.bin"`, `"memory"`, "memory is not a regular file"},
		{`"source":`, `"il": "x", "source":`, `needs one of "source" and "il"`},
		{`"size": 40`, `"size": 44`, "argument 'out': 44 bytes at offset 0 do not fit in memory 0, which has 40"},
		{`"offset": 128`, `"offset": 18446744073709551615`, "argument 'part': 8 bytes at offset"},
		{`"memory": 1,`, `"memory": -1,`, "there is no memory -1"},
		{`"kind": "null"`, `"kind": "pipe"`, "there is no kind 'pipe'"},
		{`"kind": "null"`, `"kind": "image"`, `"image" goes with the kind image`},
		{`"read-only"`, `"readonly"`, "there is no access 'readonly'"},
		{`"width": 2`, `"width": 4611686018427387904`, "the image does not fit"},
		{`"order": 4277`, `"order": 1`, "there is no format"},
		{`"value": "03`, `"value": "x3`, "invalid byte"},
	} {
		files := unpacked(original)
		manifest := files[manifestName]
		manifest.Data = bytes.Replace(manifest.Data, []byte(c.from), []byte(c.to), 1)
		if _, err := decode(packed(files)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s for %s: got %v, want %s", c.to, c.from, err, c.want)
		}
	}
}

func TestDamageIsNeverMisread(t *testing.T) {
	original := must(os.ReadFile("testdata/linked-v1.zip"))
	want := must(decode(original))
	for i := range original {
		if _, err := decode(original[:i]); err == nil {
			t.Fatalf("the first %d bytes were taken for a capture", i)
		}
		damaged := bytes.Clone(original)
		damaged[i] ^= 0x10
		if got, err := decode(damaged); err == nil && !cmp.Equal(want, got) {
			t.Fatalf("damage to byte %d changed the launch:\n%s", i, cmp.Diff(want, got))
		}
	}
}

func TestReadingIsBounded(t *testing.T) {
	l := &Launch{Program: SourceProgram("", "kernel void k() {}", ""), Kernel: "k", Global: []uint64{1}}
	l.AddMemory(make([]byte, 600<<10))
	files := unpacked(stored(l))
	files[manifestName].Data = bytes.Replace(files[manifestName].Data, []byte(`"memory": [`), []byte(`"memory": [{"file": "memory/0.bin"},`), 1)
	if _, err := decode(packed(files)); err == nil || !strings.Contains(err.Error(), "exceeds the device's 1 MiB") {
		t.Errorf("a file that is named twice must count twice, but got %v", err)
	}
}

func TestFailedSaveLeavesTheOldFile(t *testing.T) {
	dir := t.TempDir()
	name, l := filepath.Join(dir, "k.zip"), must(Load("testdata/linked-v1.zip", 1<<20))
	ok(l.Save(name))
	l.Program.Units[0].Options = "-D \xff"
	if err := l.Save(name); err == nil || !strings.Contains(err.Error(), "not UTF-8") {
		t.Errorf("got %v", err)
	}
	if _, err := Load(name, 1<<20); err != nil || len(must(os.ReadDir(dir))) != 1 {
		t.Errorf("the folder has changed: %v", err)
	}
}

// FuzzLoad takes an archive, or a manifest for the files of one: checksums would stop most changes to it.
func FuzzLoad(f *testing.F) {
	for name := range kept {
		file := must(os.ReadFile(name))
		f.Add(file)
		f.Add(unpacked(file)[manifestName].Data)
	}
	files := unpacked(must(os.ReadFile("testdata/every-v1.zip")))
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := decode(data)
		if !IsArchive(string(data)) {
			files[manifestName] = &fstest.MapFile{Data: data}
			l, err = read(files, manifestName, 1<<20)
		}
		if err != nil {
			return
		}
		for i := range l.Args {
			if l.Args[i].HasMemory() {
				l.Contents().Of(&l.Args[i])
			}
		}
		again := stored(l)
		if back, err := decode(again); err != nil || !bytes.Equal(stored(back), again) {
			t.Errorf("what was read does not survive being written: %v", err)
		}
	})
}
