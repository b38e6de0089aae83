// Gohost has a Go runtime of its own beside Trefoil's. Its preemption, signals and panics must still work.
package main

/*
#cgo CFLAGS: -D_GNU_SOURCE=
#cgo LDFLAGS: -lOpenCL
#include "../host.h"

static void launch_and_fault(void) {
	check_launch();
	fails(wild_kernel(), 4096);
	HAS(told, "<source>:2");
}
*/
import "C"

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"syscall"
)

var nowhere *int

func panics() (recovered bool) {
	defer func() { recovered = recover() != nil }()
	*nowhere = 1
	return false
}

func main() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT)
	C.open_device()
	signal.Notify(signals, syscall.SIGUSR1)
	if err := pprof.StartCPUProfile(io.Discard); err != nil {
		log.Fatal(err)
	}
	spinning := make(chan struct{})
	go func() {
		close(spinning)
		for { // only a signal can stop this for the collector
		}
	}()
	<-spinning
	recovered := 0
	for range 10 {
		C.launch_and_fault()
		runtime.GC()
		if panics() {
			recovered++
		}
	}
	pprof.StopCPUProfile()
	fmt.Println("recovered", recovered)
	for _, s := range []syscall.Signal{syscall.SIGINT, syscall.SIGUSR1} {
		if err := syscall.Kill(os.Getpid(), s); err != nil {
			log.Fatal(err)
		}
		fmt.Println(<-signals)
	}
	fmt.Println("child", exec.Command("true").Run())
}
