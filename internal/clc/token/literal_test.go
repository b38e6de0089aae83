package token

import "testing"

func TestParseInteger(t *testing.T) {
	for text, want := range map[string]Integer{
		"0":                   {},
		"42":                  {Value: 42, Decimal: true},
		"017u":                {Value: 15, Unsigned: true},
		"0b11":                {Value: 3},
		"7LLU":                {Value: 7, Decimal: true, Unsigned: true, Longs: 2},
		"0XffffffffffffffffL": {Value: 1<<64 - 1, Longs: 1},
	} {
		if got, err := ParseInteger(text); got != want || err != nil || IsFloat(text) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"09", "0x", "0b2", "1uu", "1lL", "1f", "18446744073709551616"} {
		if _, err := ParseInteger(text); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}

func TestUnquote(t *testing.T) {
	got, err := Unquote(`"a\n\0\1012\x41\u00e9\"\\\?"`)
	if want := "a\n\x00A2Aé\"\\?"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for _, text := range []string{`"\x"`, `"\x100"`, `"\400"`, `"\u12"`, `"\ud800"`} {
		if _, err := Unquote(text); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}

func TestCharValue(t *testing.T) {
	for text, want := range map[string]int32{`'a'`: 'a', `'\xff'`: -1, `'ab'`: 0x6162, `L'é'`: 0xe9, `'"'`: '"'} {
		if got, err := CharValue(text); got != want || err != nil {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
}
