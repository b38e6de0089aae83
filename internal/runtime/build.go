package runtime

// This file builds, compiles and links programs. A build takes about as long as handing it to
// another thread would, so each call returns when it is done, having called its callback.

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

// Build compiles and links the program. done may be nil; it is called if the build began.
func (p *Program) Build(options string, done func()) error {
	if p.source == nil && p.il == nil && p.given == nil {
		return Errorf(cl.InvalidOperation, "the program was made by linking, and cannot be built")
	}
	return p.change(options, done, func(b *builder) error {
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
		case p.given != nil:
			return b.rebuild(p.given)
		}
		return b.build(*p.source, parsed)
	})
}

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
func (p *Program) Compile(options string, headers []Header, done func()) (err error) {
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
	return p.change(options, done, func(b *builder) error {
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
func (c *Context) Link(inputs []*Program, options string) (*Program, error) {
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
	products := make([]product, len(inputs))
	for i, input := range inputs {
		input.mu.Lock()
		products[i] = input.product
		input.mu.Unlock()
		if r := products[i].recipe; r == nil || r.binaryType == cl.ProgramBinaryTypeExecutable {
			return nil, Errorf(cl.InvalidOperation, "program %d is neither a compiled object nor a library", i)
		}
	}
	p := c.newProgram()
	err = p.change(options, nil, func(b *builder) error {
		b.failure = cl.LinkProgramFailure
		for _, input := range products {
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

// LoadProgram returns an executable program for what the caller has linked itself.
func (c *Context) LoadProgram(linked *compile.Program) (*Program, error) {
	p := c.newProgram()
	err := p.change("", nil, func(b *builder) error {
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

// change replaces the program's product with what build makes.
func (p *Program) change(options string, done func(), build func(*builder) error) error {
	old, err := p.beginChange(options)
	if err != nil {
		return err
	}
	old.discard()

	b := &builder{context: p.context}
	err = Guard(func() error { return build(b) })
	status := int32(cl.BuildSuccess)
	if err != nil {
		if b.failure != cl.Success && CodeOf(err) != b.failure {
			err = b.note("", err) // a panic
		}
		status, b.product = cl.BuildError, product{recipe: p.given}
	}

	p.mu.Lock()
	p.status, p.log, p.product = status, b.log.String(), b.product
	p.mu.Unlock()
	if done != nil {
		done()
	}
	return err
}

func (p *Program) beginChange(options string) (old product, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.status == cl.BuildInProgress {
		return old, Errorf(cl.InvalidOperation, "another thread is building the program")
	}
	if p.kernels > 0 {
		return old, Errorf(cl.InvalidOperation, "the program still has %d kernels; release them first", p.kernels)
	}
	old = p.product
	p.status, p.options, p.log, p.product = cl.BuildInProgress, options, "", product{}
	return old, nil
}

// builder gathers a product and its log.
type builder struct {
	product
	context *Context
	failure cl.Code // for a fault in the program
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
	x := &executable{linked: linked, module: linked.Module}
	x.argInfo = slices.ContainsFunc(linked.Units, func(u *compile.Unit) bool { return u.Options.Lang.KernelArgInfo })
	x.init(x, b.context)
	for _, driver := range b.context.drivers {
		loaded, err := driver.Load(linked)
		if err != nil {
			x.destroy()
			return b.note("", err)
		}
		x.loaded = append(x.loaded, loaded)
	}
	b.product = product{recipe: newRecipe(cl.ProgramBinaryTypeExecutable, linked.Units, linkOptions), executable: x}
	return nil
}
