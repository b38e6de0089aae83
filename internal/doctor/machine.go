package doctor

// The processor, and NVIDIA's driver.

import (
	"errors"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

// Processor says what will run kernels on the CPU, and why.
func (d *Doctor) Processor() {
	d.Section("Processor")
	var has, lacks []string
	for _, f := range []struct {
		name string
		has  bool
	}{{"AVX2", cpu.X86.HasAVX2}, {"FMA", cpu.X86.HasFMA}, {"BMI1", cpu.X86.HasBMI1}, {"BMI2", cpu.X86.HasBMI2}} {
		if f.has {
			has = append(has, f.name)
		} else {
			lacks = append(lacks, f.name)
		}
	}
	switch {
	case runtime.GOOS != "linux" || runtime.GOARCH != "amd64":
		d.Note("on %s/%s kernels run on the interpreter, which is far slower", runtime.GOOS, runtime.GOARCH)
	case len(lacks) > 0:
		d.Problem("it lacks %s, so kernels run on the interpreter, which is far slower\nA virtual machine may be hiding them: give it the host's processor model.", strings.Join(lacks, ", "))
	case cpu.X86.HasAVX512F:
		d.Fine("it has %s and AVX-512", strings.Join(has, ", "))
	default:
		d.Fine("it has %s, and no AVX-512", strings.Join(has, ", "))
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
