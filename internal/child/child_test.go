package child

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"
)

type reply struct {
	Text    string
	Process int
}

var echo = Role[string, reply]{Name: "echo", Handle: func(request *string, begin func(string)) *reply {
	begin("echoing")
	switch *request {
	case "crash":
		fmt.Fprintln(os.Stderr, "last words\nand more")
		os.Exit(3)
	case "exit":
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	}
	return &reply{*request, os.Getpid()}
}}

func TestMain(m *testing.M) {
	echo.ServeIfChild()
	os.Exit(m.Run())
}

func TestWorkerOutlivesItsChildren(t *testing.T) {
	w := Worker[string, reply]{Role: echo}
	defer w.Close()
	process := func() int {
		t.Helper()
		r, err := w.Call(new("hello"), time.Minute)
		if err != nil || r.Text != "hello" {
			t.Fatalf("got %v, %v", r, err)
		}
		return r.Process
	}
	last := process()
	if last == os.Getpid() || process() != last {
		t.Error("one child should serve both calls")
	}
	for _, c := range []struct {
		request string
		limit   time.Duration
		want    string
	}{
		{"crash", time.Minute, "crashed while echoing (last words)"},
		{"exit", time.Minute, "crashed while echoing (exit status 3)"},
		{"hang", 50 * time.Millisecond, "still echoing after 50ms"},
	} {
		_, err := w.Call(&c.request, c.limit)
		if failure, ok := errors.AsType[*Failure](err); !ok || failure.Error() != c.want {
			t.Errorf("%s: got %v, want %s", c.request, err, c.want)
		}
		if next := process(); next == last {
			t.Errorf("%s: the child lives on", c.request)
		} else {
			last = next
		}
	}
}
