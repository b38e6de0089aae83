package doctor

// The processor, and NVIDIA's driver.

import (
	"errors"
	"os"
	"runtime"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
	"github.com/trefoil-cl/trefoil/internal/target/x86"
)

// Processor says what will run kernels on the CPU, and why.
func (d *Doctor) Processor() {
	d.Section("Processor")
	forAVX2, forAVX512 := x86.Lacking()
	switch {
	case runtime.GOOS != "linux" || runtime.GOARCH != "amd64":
		d.Note("on %s/%s kernels run on the interpreter, which is far slower", runtime.GOOS, runtime.GOARCH)
	case len(forAVX2) > 0:
		d.Problem("it lacks %s, so kernels run on the interpreter, which is far slower\nA virtual machine may be hiding them: give it the host's processor model.", strings.Join(forAVX2, ", "))
	case len(forAVX512) > 0:
		d.Fine("it runs code for AVX2; for AVX-512 it lacks %s", strings.Join(forAVX512, ", "))
	default:
		d.Fine("it runs code for AVX2 and AVX-512")
	}
	d.variables("TREFOIL_ISA", "TREFOIL_THREADS", "TREFOIL_MEMORY_MIB", "TREFOIL_CHECK", "TREFOIL_TUNE", "TREFOIL_CACHE", "TREFOIL_DUMP", "TREFOIL_PERF_MAP")
}

func (d *Doctor) variables(names ...string) {
	for _, name := range names {
		if value, set := os.LookupEnv(name); set {
			d.Note("%s=%s", name, value)
		}
	}
}

// NVIDIA says whether its driver starts, and what cards it has.
func (d *Doctor) NVIDIA() {
	d.Section("NVIDIA's driver")
	d.Doing("starting NVIDIA's driver")
	module, _ := os.ReadFile("/proc/driver/nvidia/version") // it is missing without the kernel's module
	first, _, _ := strings.Cut(string(module), "\n")
	api, err := driver.Load()
	var cards []driver.Properties
	if err == nil {
		cards, err = api.Devices()
	}
	d.variables("CUDA_VISIBLE_DEVICES")
	d.cards(strings.Join(strings.Fields(first), " "), cards, err)
}

func (d *Doctor) cards(module string, cards []driver.Properties, err error) {
	if module != "" {
		d.Fine("%s", module)
	}
	switch absent := errors.Is(err, driver.ErrAbsent); {
	case absent && module == "":
		d.Note("there is none, so Trefoil has no GPU")
	case absent:
		d.Problem("%v\nInstall the driver's %s. A container needs to be started with access to the GPUs.", err, driver.LibraryName)
	case driver.ResultOf(err) == driver.NoDevice || err == nil && len(cards) == 0:
		d.Note("it shows no card")
	case err != nil:
		d.Problem("it does not start: %v\nAfter an upgrade of the driver, restart the machine. nvidia-smi may say more.", err)
	}
	for _, c := range cards {
		if c.Arch < ptx.MinArch {
			d.Note("%s is sm_%d, and Trefoil needs sm_%d or later", c.Name, c.Arch, ptx.MinArch)
		} else {
			d.Fine("%s, sm_%d", c.Name, c.Arch)
		}
	}
}
