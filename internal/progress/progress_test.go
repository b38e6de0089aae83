package progress

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLineGivesWayToOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		l := &Line{terminal: &screen}
		out := l.Above(&screen)
		stop := l.Start("building")
		time.Sleep(delay / 2)
		fmt.Fprintln(out, "early")
		time.Sleep(delay/2 + interval/2)
		fmt.Fprint(out, "half a ")
		time.Sleep(interval)
		fmt.Fprintln(out, "line")
		l.Set("run %d of %d", 2, 5)
		time.Sleep(interval)
		stop()
		if got, want := strings.ReplaceAll(screen.String(), erase, "|"), "early\n|building (1s)|half a line\n|run 2 of 5 (1s)|"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestFilesGetNoLine(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	synctest.Test(t, func(*testing.T) {
		stop := On(file).Start("building")
		time.Sleep(3 * delay)
		stop()
	})
	if info, _ := file.Stat(); info.Size() != 0 {
		t.Errorf("%d bytes were written", info.Size())
	}
}
