package array

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const limit Limit = 1 << 20

func declared(decl *ir.DeclType) *Type {
	t, err := TypeOf(decl)
	if err != nil {
		panic(err)
	}
	return t
}

var (
	short  = Vector(Scalar{ir.DeclSigned, 2}, 1)
	half   = Vector(Scalar{ir.DeclFloat, 2}, 1)
	float  = Vector(Float32, 1)
	ulong  = Vector(Scalar{ir.DeclUnsigned, 8}, 1)
	short3 = declared(&ir.DeclType{Kind: ir.DeclSigned, Name: "short3", Size: 8, Count: 3})
	// struct { uchar tag; short3 at; float weights[2]; }
	record = declared(&ir.DeclType{Kind: ir.DeclStruct, Name: "struct record", Size: 24, Fields: []ir.DeclField{
		{Name: "tag", Type: Vector(Uint8, 1).decl},
		{Name: "at", Offset: 8, Type: short3.decl},
		{Name: "weights", Offset: 16, Type: &ir.DeclType{Kind: ir.DeclArray, Size: 8, Count: 2, Elem: float.decl}},
	}})
)

// describe gives the shape and contents of an array, or the error.
func describe(a *Array, err error) string {
	if err != nil {
		return err.Error()
	}
	return FormatShape(a.Shape) + ": " + a.String()
}

func TestLists(t *testing.T) {
	for _, c := range []struct {
		t          *Type
		text, want string
	}{
		{short, "[1, -32768 010 0x1F,1e3]", "5: 1, -32768, 10, 31, 1000"},
		{ulong, "18446744073709551615,7UL", "2: 18446744073709551615, 7"},
		{float, "0.1,2.5f,1e20,-inf,nan,1000000", "6: 0.1, 2.5, 1e+20, -Inf, NaN, 1000000"},
		{float, "0x1F,-0b11,0x1p-1,010", "4: 31, -3, 0.5, 10"},
		{half, "0.1,65504,100", "3: 0.1, 65504, 100"},
		{short3, "(1,2,3),(4,5,6)", "2: (1, 2, 3), (4, 5, 6)"},
		{record, "1,2,3,4,0.5,6", "1: {1, (2, 3, 4), {0.5, 6}}"},
		{short, "32768", "32768 is outside the range -32768 to 32767"},
		{ulong, "-1", "-1 is outside the range 0 to 18446744073709551615"},
		{short, "1.5", "1.5 is not a whole number"},
		{half, "70000", "70000 is too large for float16"},
		{float, "1,,2", "a number is missing"},
		{float, "1:2", "'1:2' is not a number"},
		{short3, "1,2", "each short3 takes 3 numbers, but the list has 2"},
	} {
		if got := describe(ParseList(c.t, c.text)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
	if a, _ := ParseValue(short3, "-2"); !bytes.Equal(a.Data, []byte{0xfe, 0xff, 0xfe, 0xff, 0xfe, 0xff, 0, 0}) {
		t.Errorf("one number for a short3 gives % x", a.Data)
	}
}

func npy(descr, order, shape string, data ...byte) []byte {
	header := "{'descr': " + descr + ", 'fortran_order': " + order + ", 'shape': " + shape + ", }\n"
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), []byte(header), data)
}

func TestDecodeNPY(t *testing.T) {
	six := []byte{1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0}
	for _, c := range []struct {
		t    *Type
		file []byte
		want string
	}{
		{short, npy("'<i2'", "False", "(2, 3)", six...), "3x2: 1, 2, 3, 4, 5, 6"},
		{short, npy("'<i2'", "True", "(2L, 3L)", six...), "3x2: 1, 3, 5, 2, 4, 6"},
		{short, npy("'>i2'", "False", "(2,)", 1, 0, 0, 2), "2: 256, 2"},
		{short, npy("'>i2'", "True", "(2, 1, 3)", six...), "3x1x2: 256, 768, 1280, 512, 1024, 1536"},
		{short, npy("'<i2'", "False", "()", 7, 0), "1: 7"},
		{nil, npy("'|b1'", "False", "(2,)", 1, 0), "2: 1, 0"},
		{short3, npy("'<i2'", "True", "(2, 3)", six...), "2: (1, 3, 5), (2, 4, 6)"},
		{short3, npy("'<i2'", "False", "(6,)", six...), "2: (1, 2, 3), (4, 5, 6)"},
		{short3, npy("'<i2'", "False", "(1, 4)", six...), "1: (1, 2, 3)"},
		{Vector(Float32, 2), npy("'>c8'", "False", "(1,)", 0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0), "1: (1, -2)"},
		{record, npy("[('t', '|u1'), ('a', '<i2', (3,)), ('w', [('x', '<f4'), ('y', '>f4')])]", "False", "(1,)",
			9, 1, 0, 2, 0, 3, 0, 0, 0, 0x80, 0x3f, 0x40, 0, 0, 0), "1: {9, (1, 2, 3), {1, 2}}"},

		{float, npy("'<i2'", "False", "(6,)", six...), "the file has dtype int16, but float32 needs float32; convert it with astype('float32')"},
		{float, npy("'|b1'", "False", "(12,)", six...), "the file has dtype bool, but float32 needs float32; convert it with astype('float32')"},
		{short3, npy("'<i2'", "False", "(3, 2)", six...), "each short3 takes 3 numbers, but the file's last axis has 2; reshape it"},
		{short, npy("'|O'", "False", "(1,)"), "the file has dtype '|O', which is no number of OpenCL C"},
		{short, npy("'<i2'", "False", "(7,)", six...), "the file is cut short: 12 bytes of data cannot hold shape (7,)"},
		{short, npy("'<i2'", "False", "(0,)"), "the array is empty"},
		{short, npy("'<i2", "False", "(1,)"), "the .npy header is damaged"},
		{short, []byte("1,2,3"), "this is not a .npy file"},
	} {
		if got := describe(limit.DecodeNPY(c.t, c.file)); got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.file, got, c.want)
		}
	}
}

func TestEncodeNPY(t *testing.T) {
	for elem, want := range map[*Type]string{
		float:  "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 5), }",
		short3: "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 5, 3), }",
		record: "[('tag', '|u1'), ('', '|V7'), ('at', '<i2', (3,)), ('', '|V2'), ('weights', '<f4', (2,))]",
	} {
		a, _ := limit.New(elem, 5, 2)
		a.Fill(func(i int) float64 { return float64(i) })
		file, err := a.EncodeNPY()
		if err != nil || !bytes.Contains(file, []byte(want)) || bytes.IndexByte(file, '\n')%64 != 63 {
			t.Errorf("%s: got %.200q, %v", elem, file, err)
		}
		if got := describe(limit.DecodeNPY(elem, file)); got != describe(a, nil) {
			t.Errorf("%s reads back as %s", elem, got)
		}
	}
}

func TestDecodePNG(t *testing.T) {
	picture := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	picture.Pix = []byte{255, 0, 51, 255, 10, 20, 30, 0}
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		t        *Type
		channels int
		want     string
	}{
		{nil, 0, "2x1: (255, 0, 51, 255), (10, 20, 30, 0)"},
		{Vector(Float32, 4), 0, "2x1: (1, 0, 0.2, 1), "},
		{Vector(Uint16, 4), 0, "2x1: (65535, 0, 13107, 65535), "},
		{Vector(Uint32, 1), 0, "2x1: 4281532671, 1971210"},
		{Vector(Uint8, 1), 3, "3x2x1: 255, 0, 51, 10, 20, 30"},
		{Vector(Uint8, 1), 1, "2x1: 82, 18"},
		{float, 0, "the picture is in colour"},
		{record, 0, "struct record is no pixel"},
	} {
		if got := describe(limit.DecodePNG(c.t, c.channels, file.Bytes())); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestEncodePNG(t *testing.T) {
	for _, c := range []struct {
		t    *Type
		text string
		want color.Color
	}{
		{Vector(Float32, 4), "0.2,2,nan,1", color.NRGBA{R: 51, G: 255, A: 255}},
		{short3, "-5,7,300", color.NRGBA{G: 7, B: 255, A: 255}},
		{Vector(Uint32, 1), "0x80030201", color.NRGBA{R: 1, G: 2, B: 3, A: 0x80}},
		{Vector(Uint16, 1), "1234", color.Gray16{Y: 1234}},
	} {
		a, _ := ParseValue(c.t, c.text)
		a.Shape = []int{1, 1}
		file, err := a.EncodePNG()
		if err != nil {
			t.Fatal(err)
		}
		if picture, err := png.Decode(bytes.NewReader(file)); err != nil || straight(picture.At(0, 0)) != straight(c.want) {
			t.Errorf("%s: got %v, %v", c.text, picture, err)
		}
	}
}

func TestRandomFloatsStayBelowOne(t *testing.T) {
	for _, elem := range []*Type{half, float} {
		a, _ := limit.New(elem, 1)
		a.FillRandom(func() uint64 { return 1<<64 - 1 })
		if got := a.String(); !strings.HasPrefix(got, "0.999") {
			t.Errorf("the largest random %s is %s", elem, got)
		}
	}
}

func FuzzDecodeNPY(f *testing.F) {
	f.Add(npy("[('t', '|u1'), ('', '|V1'), ('a', '>i2', (3,))]", "True", "(1, 2)", make([]byte, 16)...))
	f.Add(npy("'<i2'", "True", "(2, 3)", make([]byte, 12)...))
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, elem := range []*Type{nil, short3, record} {
			if a, err := limit.DecodeNPY(elem, file); err == nil && a.Len() != product(a.Shape) {
				t.Errorf("%d elements have shape %v", a.Len(), a.Shape)
			}
		}
	})
}

func TestListsFromSpreadsheets(t *testing.T) {
	for text, want := range map[string]string{
		"1.5;2\r\n-3;4\r\n": "1.5, 2, -3, 4", `"1.5","2"`: "1.5, 2", "(3)": "3",
		"1,5;2,5": "could be a decimal mark", "1\n(3.5)": "(3.5) could mean -3.5", `"1,000.5"`: "is not a number",
	} {
		a, err := ParseList(Vector(Float32, 1), text)
		if err == nil && a.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v and %v, want %s", text, a, err, want)
		}
	}
}

func TestStructsThatDouble(t *testing.T) {
	for _, decl := range []*ir.DeclType{{Kind: ir.DeclStruct}, Vector(Uint8, 1).decl} {
		for range 38 {
			decl = &ir.DeclType{Kind: ir.DeclStruct, Size: 2 * decl.Size, Fields: []ir.DeclField{{Type: decl}, {Type: decl, Offset: decl.Size}}}
		}
		if _, err := TypeOf(decl); err == nil || !strings.Contains(err.Error(), "limit of 4194304 numbers") {
			t.Errorf("got %v", err)
		}
	}
}
