package capture

// This file makes a launch's memory and arguments on a platform, and reads the memory back. It is
// the same for Trefoil and for any other platform.

import (
	"bytes"
	"fmt"
	"slices"
)

// Host is the part of OpenCL that placing a launch takes, for one kernel. M is a memory object.
type Host[M any] interface {
	NewBuffer(m Memory, access Access) (M, error)
	NewSubBuffer(of M, offset, size uint64, access Access) (M, error)
	NewImage(im *Image, pixels []byte, access Access) (M, error)
	NewImageOnBuffer(im *Image, buffer M, access Access) (M, error)
	// Transfer reads or writes all of a buffer or, unless im is nil, an image.
	Transfer(m M, im *Image, data []byte, write bool) error

	NewSVM(size int) (address uint64, err error)
	TransferSVM(address uint64, data []byte, write bool) error

	SetValue(index uint32, value []byte) error
	SetLocal(index uint32, size uint64) error
	SetMemory(index uint32, m M) error // the zero M is a null pointer
	SetSampler(index uint32, s *Sampler) error
	SetSVM(index uint32, address uint64) error
}

// Placed is a launch whose arguments are set on a host.
type Placed[M any] struct {
	launch *Launch
	host   Host[M]
	blocks []block[M]
	moved  moves // of shared virtual memory
}

// block is one of a launch's blocks of memory. One that nothing can reach is not made.
type block[M any] struct {
	made    bool
	object  M
	image   *Image // if the object is one
	whole   bool   // the object serves as it is for every argument in the block
	svm     uint64
	written bool
}

// NewPlaced makes the launch's memory. SetArgs completes the work.
func NewPlaced[M any](l *Launch, host Host[M]) (*Placed[M], error) {
	if err := l.Validate(); err != nil {
		return nil, err
	}
	p := &Placed[M]{launch: l, host: host, blocks: make([]block[M], len(l.Memory))}
	for i, m := range l.Memory {
		if m.Address == 0 {
			continue
		}
		address, err := host.NewSVM(len(m.Data))
		if err != nil {
			return nil, fmt.Errorf("shared virtual memory: %w", err)
		}
		p.blocks[i] = block[M]{made: true, svm: address, written: true}
		p.moved = append(p.moved, move{m.Address, address, uint64(len(m.Data))})
	}
	p.moved.sort()
	for i := range l.Memory {
		if err := p.makeBlock(i); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Placed[M]) makeBlock(index int) (err error) {
	l, b := p.launch, &p.blocks[index]
	data := p.moved.apply(l.Memory[index].Data)
	memory := Memory{Data: data, Unwritten: l.Memory[index].Unwritten}
	if b.svm != 0 {
		return p.host.TransferSVM(b.svm, data, true)
	}
	first := slices.IndexFunc(l.Args, func(a Arg) bool { return a.HasMemory() && a.Memory == index })
	if first < 0 {
		return nil
	}
	view := &l.Args[first]
	b.made, b.whole = true, view.Size == uint64(len(data)) && (view.Image == nil || !view.Image.needsBuffer())
	for _, a := range l.Args[first:] {
		if a.HasMemory() && a.Memory == index {
			b.whole = b.whole && sameView(&a, view)
			b.written = b.written || a.Access != ReadOnly
		}
	}
	switch {
	case !b.whole:
		b.object, err = p.host.NewBuffer(memory, ReadWrite)
	case view.Image == nil:
		b.object, err = p.host.NewBuffer(memory, view.Access)
	default:
		b.image = view.Image
		b.object, err = p.host.NewImage(view.Image, data, view.Access)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", l.ArgName(first), err)
	}
	return nil
}

func sameView(a, b *Arg) bool {
	return a.Kind == b.Kind && a.Memory == b.Memory && a.Offset == b.Offset && a.Size == b.Size && a.Access == b.Access &&
		(a.Image == nil || *a.Image == *b.Image)
}

// SetArgs sets every argument.
func (p *Placed[M]) SetArgs() error {
	views := make([]M, len(p.launch.Args))
	for i := range p.launch.Args {
		if err := p.setArg(i, views); err != nil {
			return fmt.Errorf("%s: %w", p.launch.ArgName(i), err)
		}
	}
	return nil
}

func (p *Placed[M]) setArg(i int, views []M) (err error) {
	args, index := p.launch.Args, uint32(i)
	a := &args[i]
	switch {
	case a.Kind == KindValue:
		return p.host.SetValue(index, p.moved.apply(a.Value))
	case a.Kind == KindLocal:
		return p.host.SetLocal(index, a.Size)
	case a.Kind == KindSampler:
		return p.host.SetSampler(index, a.Sampler)
	case a.Kind == KindNull:
	case p.blocks[a.Memory].svm != 0:
		return p.host.SetSVM(index, p.blocks[a.Memory].svm+a.Offset)
	default:
		// What was one object stays one: platforms need not keep two that overlap consistent.
		if same := slices.IndexFunc(args[:i], func(earlier Arg) bool { return sameView(&earlier, a) }); same >= 0 {
			views[i] = views[same]
		} else if views[i], err = p.view(a); err != nil {
			return err
		}
	}
	return p.host.SetMemory(index, views[i])
}

func (p *Placed[M]) view(a *Arg) (m M, err error) {
	b := &p.blocks[a.Memory]
	if m = b.object; b.whole {
		return m, nil
	}
	if a.Size != uint64(len(p.launch.Memory[a.Memory].Data)) || a.Image == nil && a.Access != ReadWrite {
		m, err = p.host.NewSubBuffer(m, a.Offset, a.Size, a.Access)
	}
	if err == nil && a.Image != nil {
		return p.host.NewImageOnBuffer(a.Image, m, a.Access)
	}
	return m, err
}

// Reset gives the memory that the kernel may write its first contents again.
func (p *Placed[M]) Reset() error {
	for i, m := range p.launch.Memory {
		if b := &p.blocks[i]; b.written {
			if err := p.transfer(b, p.moved.apply(m.Data), true); err != nil {
				return err
			}
		}
	}
	return nil
}

// Contents returns the memory as it is now. Pointers in it have their captured values, so that the
// results of two runs can be compared.
func (p *Placed[M]) Contents() (Contents, error) {
	contents, back := p.launch.Contents(), p.moved.inverse()
	for i := range contents {
		if b := &p.blocks[i]; b.made {
			data := bytes.Clone(contents[i])
			if err := p.transfer(b, data, false); err != nil {
				return nil, err
			}
			contents[i] = back.apply(data)
		}
	}
	return contents, nil
}

func (p *Placed[M]) transfer(b *block[M], data []byte, write bool) error {
	if b.svm != 0 {
		return p.host.TransferSVM(b.svm, data, write)
	}
	return p.host.Transfer(b.object, b.image, data, write)
}

// SVM returns the address of each block of shared virtual memory.
func (p *Placed[M]) SVM() []uint64 {
	var addresses []uint64
	for _, m := range p.moved {
		addresses = append(addresses, m.to)
	}
	return addresses
}
