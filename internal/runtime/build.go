package runtime

// This file builds, compiles and links programs. A build takes about as long as handing it to
// another thread would, so each call returns when it is done, having called its callback.
// The front end does not depend on the device, so devices that are built together share its work.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/compile"
)

// Header is a program that a compilation may include by name.
type Header struct {
	Name    string
	Program *Program
}

// Build compiles and links the program for some of its devices, or else for all. done may be nil; it is
// called if the build began.
func (p *Program) Build(options string, done func(), devices ...*Device) error {
	if p.source == nil && p.il == nil && p.builds[0].given == nil {
		return Errorf(cl.InvalidOperation, "the program was made by linking, and cannot be built")
	}
	return p.change(devices, options, done, sameBinary, func(b *builder) error {
		parsed, err := b.parse(compile.ParseOptions, options, cl.InvalidBuildOptions)
		if err != nil {
			return err
		}
		b.failure = cl.BuildProgramFailure
		switch {
		case p.il != nil:
			if err := b.compile(p.ilUnit(), parsed); err != nil {
				return err
			}
			return b.link(parsed, "")
		case b.target.given != nil:
			return b.rebuild(b.target.given)
		}
		return b.build(*p.source, parsed)
	})
}

func sameBinary(a, b *build) bool { return a.given == b.given }

// withHeaders returns the program's source as a unit that may include the headers.
func (p *Program) withHeaders(headers []Header) (unitRecipe, error) {
	source := *p.source
	source.Headers = map[string]string{}
	for _, h := range headers {
		if err := p.context.checkInput(h.Program); err != nil {
			return unitRecipe{}, err
		}
		if h.Program.source == nil {
			return unitRecipe{}, Errorf(cl.InvalidOperation, "the program for header %q has no source", h.Name)
		}
		if _, taken := source.Headers[h.Name]; !taken {
			source.Headers[h.Name] = h.Program.source.Text
		}
	}
	return unitRecipe{source: source}, nil
}

// Compile turns the program's source or SPIR-V into an object for Link. SPIR-V ignores the headers.
func (p *Program) Compile(options string, headers []Header, done func(), devices ...*Device) (err error) {
	var unit unitRecipe
	switch {
	case p.il != nil:
		unit = p.ilUnit()
	case p.source == nil:
		return Errorf(cl.InvalidOperation, "the program has no source or SPIR-V to compile")
	default:
		if unit, err = p.withHeaders(headers); err != nil {
			return err
		}
	}
	return p.change(devices, options, done, sameBinary, func(b *builder) error {
		parsed, err := b.parse(compile.ParseOptions, options, cl.InvalidCompilerOptions)
		if err != nil {
			return err
		}
		b.failure = cl.CompileProgramFailure
		if err := b.compile(unit, parsed); err != nil {
			return err
		}
		b.recipe = newRecipe(cl.ProgramBinaryTypeCompiledObject, b.units, "")
		return nil
	})
}

// Link joins objects and libraries into an executable or a library. If the link itself fails, the
// program comes with the error, for the sake of its log.
func (c *Context) Link(inputs []*Program, options string, devices ...*Device) (*Program, error) {
	if len(inputs) == 0 {
		return nil, Errorf(cl.InvalidValue, "there is no program to link")
	}
	for _, input := range inputs {
		if err := c.checkInput(input); err != nil {
			return nil, err
		}
	}
	parsed, err := compile.ParseLinkOptions(options)
	if err != nil {
		return nil, Errorf(cl.InvalidLinkerOptions, "%v", err)
	}
	if err := c.CheckDevices(devices...); err != nil {
		return nil, err
	}
	p := c.newProgram(devices...)
	products, linkable, err := p.gather(inputs)
	if err != nil {
		_ = p.Release() // it has just been made
		return nil, err
	}
	sameInputs := func(a, b *build) bool {
		return slices.EqualFunc(products[a], products[b], func(x, y product) bool { return x.recipe == y.recipe })
	}
	err = p.change(linkable, options, nil, sameInputs, func(b *builder) error {
		b.failure = cl.LinkProgramFailure
		for _, input := range products[b.target] {
			if input.units != nil {
				b.units = append(b.units, input.units...)
			} else if err := b.recompile(input.recipe); err != nil {
				return err
			}
		}
		return b.link(parsed, options)
	})
	return p, err
}

// gather returns what a link takes for each of p's builds, and the devices that have anything to link.
func (p *Program) gather(inputs []*Program) (products map[*build][]product, linkable []*Device, err error) {
	products = map[*build][]product{}
	lacking := Errorf(cl.InvalidOperation, "a program is neither a compiled object nor a library")
	for _, b := range p.builds {
		for _, input := range inputs {
			if own := input.buildOn(b.device); own != nil {
				if made := input.current(own).product; made.recipe != nil && made.recipe.binaryType != cl.ProgramBinaryTypeExecutable {
					products[b] = append(products[b], made)
				}
			}
		}
		if n := len(products[b]); n == len(inputs) {
			linkable = append(linkable, b.device)
		} else if n > 0 {
			return nil, nil, lacking
		}
	}
	if linkable == nil {
		return nil, nil, lacking
	}
	return products, linkable, nil
}

// LoadProgram returns an executable program for what the caller has linked itself.
func (c *Context) LoadProgram(linked *compile.Program) (*Program, error) {
	p := c.newProgram()
	err := p.change(nil, "", nil, sameBinary, func(b *builder) error {
		b.failure = cl.BuildProgramFailure
		return b.load(linked, "")
	})
	if err != nil {
		_ = p.Release() // it has just been made
		return nil, err
	}
	return p, nil
}

func (c *Context) checkInput(p *Program) error {
	if p == nil {
		return Errorf(cl.InvalidProgram, "an entry of the list is not a program")
	}
	if p.context != c {
		return Errorf(cl.InvalidContext, "a program of the list belongs to another context")
	}
	return nil
}

// change replaces the products of some devices, or else of all, with what work makes. Neighbours that
// are alike get the outcome of one call.
func (p *Program) change(devices []*Device, options string, done func(), alike func(a, b *build) bool, work func(*builder) error) error {
	builds, err := p.buildsOn(devices...)
	if err != nil {
		return err
	}
	old, err := p.beginChange(builds, options)
	if err != nil {
		return err
	}
	var b *builder
	var first error
	for i, target := range builds {
		old[i].discard()
		if b == nil || !alike(b.target, target) {
			b = &builder{target: target}
			if err = Guard(func() error { return work(b) }); err != nil && b.failure != cl.Success && CodeOf(err) != b.failure {
				err = b.note("", err) // a panic
			}
		}
		made := b.product
		if err == nil && b.linked != nil {
			made.executable, err = b.newExecutable(p.context, target.device)
		}
		status := int32(cl.BuildSuccess)
		if err != nil {
			status, made, first = cl.BuildError, product{recipe: target.given}, cmp.Or(first, err)
		}
		p.mu.Lock()
		target.status, target.log, target.product = status, b.log.String(), made
		p.mu.Unlock()
	}
	if done != nil {
		done()
	}
	return first
}

func (p *Program) beginChange(builds []*build, options string) (old []product, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.ContainsFunc(builds, func(b *build) bool { return b.status == cl.BuildInProgress }) {
		return nil, Errorf(cl.InvalidOperation, "another thread is building the program")
	}
	if p.kernels > 0 {
		return nil, Errorf(cl.InvalidOperation, "the program still has %d kernels; release them first", p.kernels)
	}
	for _, b := range builds {
		old = append(old, b.product)
		b.status, b.options, b.log, b.product = cl.BuildInProgress, options, "", product{}
	}
	return old, nil
}

// builder gathers a product and its log.
type builder struct {
	product
	target  *build
	linked  *compile.Program // if the product is to be an executable
	failure cl.Code          // for a fault in the program
	log     strings.Builder
}

func (b *builder) parse(parser func(string) (*compile.Options, error), options string, code cl.Code) (*compile.Options, error) {
	parsed, err := parser(options)
	if err != nil {
		b.log.WriteString("error: " + err.Error() + "\n")
		return nil, Errorf(code, "%v", err)
	}
	return parsed, nil
}

// note records the outcome of a step. A failure always leaves something in the log.
func (b *builder) note(log string, err error) error {
	if err == nil {
		b.log.WriteString(log)
		return nil
	}
	log = cmp.Or(log, "error: "+err.Error()+"\n")
	b.log.WriteString(log)
	return &Error{b.failure, strings.TrimSuffix(log, "\n")}
}

func (u unitRecipe) compile(options *compile.Options) (unit *compile.Unit, log string, err error) {
	switch {
	case u.module == nil:
		return compile.Compile(u.source, options)
	case u.source.Text != "":
		return compile.Restore(u.source, u.module, options)
	}
	return compile.Import(u.source.Name, u.module, u.specialised, options)
}

func (b *builder) compile(u unitRecipe, options *compile.Options) error {
	unit, log, err := u.compile(options)
	b.units = append(b.units, unit)
	return b.note(log, err)
}

func (b *builder) build(source compile.Source, options *compile.Options) error {
	linked, log, err := compile.Build(source, options)
	if err := b.note(log, err); err != nil {
		return err
	}
	return b.load(linked, "")
}

func (b *builder) recompile(r *recipe) error {
	for _, u := range r.units {
		options, err := compile.ParseOptions(u.options)
		if err != nil {
			return b.note("", err)
		}
		if err := b.compile(u, options); err != nil {
			return err
		}
	}
	return nil
}

// rebuild makes an executable of a binary, with the options that the binary was made with.
func (b *builder) rebuild(r *recipe) error {
	if len(r.units) == 1 && r.units[0].module == nil && r.linkOptions == "" { // Build skips what no kernel reaches
		options, err := compile.ParseOptions(r.units[0].options)
		if err != nil {
			return b.note("", err)
		}
		return b.build(r.units[0].source, options)
	}
	if err := b.recompile(r); err != nil {
		return err
	}
	options, err := compile.ParseLinkOptions(r.linkOptions)
	if err != nil {
		return b.note("", err)
	}
	return b.link(options, r.linkOptions)
}

func (b *builder) link(options *compile.Options, text string) error {
	linked, log, err := compile.Link(b.units, options)
	if err := b.note(log, err); err != nil {
		return err
	}
	if !options.CreateLibrary {
		return b.load(linked, text)
	}
	b.units = linked.Units
	b.recipe = newRecipe(cl.ProgramBinaryTypeLibrary, linked.Units, "")
	return nil
}

func (b *builder) load(linked *compile.Program, linkOptions string) error {
	b.linked, b.product = linked, product{recipe: newRecipe(cl.ProgramBinaryTypeExecutable, linked.Units, linkOptions)}
	return nil
}

func (b *builder) newExecutable(c *Context, d *Device) (*executable, error) {
	loaded, err := c.drivers[slices.Index(c.devices, d)].Load(b.linked)
	if err != nil {
		return nil, b.note("", err)
	}
	x := &executable{linked: b.linked, loaded: loaded}
	x.argInfo = slices.ContainsFunc(b.linked.Units, func(u *compile.Unit) bool { return u.Options.Lang.KernelArgInfo })
	x.init(x, c)
	return x, nil
}
