package doctor

// The .icd files, and the drivers that they name.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/trefoil-cl/trefoil/internal/clhost"
	"github.com/trefoil-cl/trefoil/internal/install"
)

const installAdvice = "Run 'trefoil install' to register Trefoil."

// Drivers tries each driver that is registered, and returns the devices that answered.
func (d *Doctor) Drivers() (devices []clhost.Device) {
	d.Section("Drivers")
	d.enterVirtualenv()
	d.variables("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH")
	named := filepath.SplitList(os.Getenv("OCL_ICD_FILENAMES"))
	count := len(named)
	for _, library := range named {
		devices = append(devices, d.driver("OCL_ICD_FILENAMES", library)...)
	}
	places, chosen := clhost.Places()
	for _, place := range places {
		if strings.Contains(filepath.Base(place), ".so") {
			devices, count = append(devices, d.driver("OCL_ICD_VENDORS", place)...), count+1
			continue
		}
		files, err := clhost.ICDFiles(place)
		switch {
		case errors.Is(err, fs.ErrNotExist) && !chosen:
			d.Note("there is no %s", place)
		case err != nil:
			d.Problem("%v", err)
		case len(files) == 0:
			d.Note("%s has no file whose name ends in .icd", place)
		}
		for _, file := range files {
			if count++; d.readable(file) {
				devices = append(devices, d.icdFile(file)...)
			}
		}
	}
	switch {
	case count == 0 && chosen:
		d.Problem("no driver is registered where the environment points, which hides the system's\nUnset OCL_ICD_VENDORS and OPENCL_VENDOR_PATH, or put an .icd file there.")
	case count == 0:
		d.Problem("no driver is registered\n%s", installAdvice)
	}
	return devices
}

func (d *Doctor) readable(file string) bool {
	info, err := os.Stat(file)
	if err != nil {
		d.Problem("%v", err)
	} else if strings.HasPrefix(file, "/etc/") && info.Mode()&0o004 == 0 {
		d.Problem("%s is hidden from other users\nRun: chmod a+r %[1]s", file)
	}
	return err == nil
}

func (d *Doctor) icdFile(file string) []clhost.Device {
	data, err := os.ReadFile(file)
	text := strings.TrimSuffix(string(data), "\n")
	library := strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	switch {
	case err != nil:
		d.Problem("%v", err)
	case library == "":
		d.Problem("%s is empty\nIt should hold the path of a driver's library.", file)
	case library != text || strings.ContainsFunc(library, unicode.IsControl):
		d.Problem("%s holds %.200q\nLoaders take that, with any space, carriage return or byte-order mark, as the library's path. Leave only the path.", file, text)
	default:
		return d.driver(file, library)
	}
	return nil
}

func (d *Doctor) driver(origin, library string) []clhost.Device {
	d.Doing("loading %s", filepath.Base(library))
	devices, err := clhost.DevicesOf(library, d.Limit)
	switch {
	case err != nil:
		d.Problem("%s: %s does not load: %v\n%s", origin, library, err, loadingAdvice(library, err.Error()))
	case len(devices) == 0:
		d.Note("%s: %s loads, and has no device on this machine", origin, library)
	default:
		d.Fine("%s: %s", origin, library)
	}
	for _, device := range devices {
		d.Doing("running a kernel on %v", device)
		client := clhost.NewClient(device)
		d.Tried(fmt.Sprintf("%v, %s", device, device.Name), d.testKernel(client))
		client.Close()
	}
	return devices
}

// loadingAdvice reads the dynamic linker's message.
func loadingAdvice(library, message string) string {
	missing, _, absent := strings.Cut(message, ": cannot open shared object file")
	missing = missing[strings.LastIndex(missing, ": ")+1:]
	switch has := func(part string) bool { return strings.Contains(message, part) }; {
	case has("Permission denied"), has("failed to map segment"):
		return "This user may not read it, or it lies on a file system that is mounted noexec."
	case absent && strings.TrimSpace(missing) != library:
		return fmt.Sprintf("It needs %s. Install that, or add its folder to LD_LIBRARY_PATH.", strings.TrimSpace(missing))
	case absent && filepath.IsAbs(library):
		return "The library has moved or gone. Install it again, or remove the .icd file."
	case absent:
		return "The dynamic linker does not know that name. Give the whole path, or run ldconfig."
	case has("wrong ELF class"), has("invalid ELF header"), has("file too short"):
		return "It is damaged, or was built for another kind of machine."
	case has("GLIBCXX_"), has("CXXABI_"), has("GLIBC_"):
		return "It was built for a newer system. If it comes with its own libstdc++, name that in LD_PRELOAD."
	case has("clGetExtensionFunctionAddress"), has("not an installable"):
		return "It is not an OpenCL driver."
	}
	return "A loader would leave it out in silence, or take the program down with it."
}

// Tried reports how the test kernel did on a device.
func (d *Doctor) Tried(device string, err error) {
	if err != nil {
		d.Problem("%s: the test kernel failed: %v", device, err)
	} else {
		d.Fine("%s: the test kernel ran", device)
	}
}

// Loader says which platforms a program gets from its loader, of those that the drivers have.
func (d *Doctor) Loader(registered []clhost.Device) {
	const name = "libOpenCL.so.1"
	d.Section("Loaders")
	loaders := []string{name}
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		if _, err := os.Stat(filepath.Join(prefix, "lib", name)); err == nil {
			loaders = append(loaders, filepath.Join(prefix, "lib", name))
		}
	}
	for _, loader := range loaders {
		d.Doing("asking %s", loader)
		devices, err := clhost.DevicesOf(loader, d.Limit)
		seen := platforms(devices)
		switch {
		case err != nil && strings.Contains(err.Error(), "cannot open shared object") && len(loaders) > 1:
			d.Note("the system has no %s", name)
		case err != nil && strings.Contains(err.Error(), "cannot open shared object"):
			d.Problem("there is no %s, through which programs reach every driver\nInstall ocl-icd-libopencl1 (Debian, Ubuntu) or ocl-icd (Fedora, Arch, conda-forge).", name)
		case err != nil:
			d.Problem("%s fails: %v\nOne of the drivers may not bear the others. Try each alone, with OCL_ICD_VENDORS.", loader, err)
		case len(devices) == 0 && len(registered) > 0 && len(loaders) == 1:
			d.Problem("%s gives programs no platform, though %s would load\nThis loader looks elsewhere. Set OCL_ICD_VENDORS to the folder of the .icd files.", loader, platforms(registered))
		case len(devices) == 0 && len(registered) > 0 && loader != name:
			d.Problem("%s gives the conda environment's programs no platform\nIt reads only the environment's own folder of .icd files. Run 'trefoil install --conda',\nor install conda-forge's ocl-icd-system for the system's drivers.", loader)
		case len(devices) == 0:
			d.Note("%s gives programs no platform", loader)
		default:
			d.Fine("%s gives programs: %s", loader, seen)
			hidden := slices.DeleteFunc(slices.Clone(registered), func(r clhost.Device) bool { return strings.Contains(seen, r.Platform) })
			if len(hidden) > 0 {
				d.Note("it does not find %s\nEach loader has its own folder of .icd files, and older ones ignore OCL_ICD_FILENAMES.", platforms(hidden))
			}
		}
	}
	if len(registered) > 0 && !strings.Contains(platforms(registered), "Trefoil") {
		d.Note("Trefoil is not among the drivers that load\n%s", installAdvice)
	}
}

// platforms lists the names of the devices' platforms, in order.
func platforms(devices []clhost.Device) string {
	var names []string
	for _, device := range devices {
		if len(names) == 0 || names[len(names)-1] != device.Platform {
			names = append(names, device.Platform)
		}
	}
	return strings.Join(names, ", ")
}

// enterVirtualenv sets what the Python of the active virtualenv would, if Trefoil is registered there.
func (d *Doctor) enterVirtualenv() {
	prefix := os.Getenv("VIRTUAL_ENV")
	place, err := install.Virtualenv(prefix)
	if prefix == "" || err != nil || !place.TellsPython() {
		return
	}
	folder := filepath.Dir(place.ICDFile())
	switch value, set := os.LookupEnv("OCL_ICD_VENDORS"); {
	case !set:
		d.Note("what follows holds for the Python of %s, which sets OCL_ICD_VENDORS as it starts", place.Name)
		_ = os.Setenv("OCL_ICD_VENDORS", folder) // the name is valid
	case filepath.Clean(value) != folder:
		d.Note("OCL_ICD_VENDORS hides what is registered for %s", place.Name)
	}
}
