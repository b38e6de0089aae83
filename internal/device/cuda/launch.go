package cuda

// This file lays out a launch's arguments, starts its grids, and collects what it prints.

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/printf"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

// launch is a launch that is ready to start. A kernel keeps its last, since the next is often the same.
type launch struct {
	*device.Launch
	kernel  *kernel
	variant *variant
	stream  *stream
	space   ptx.Range
	lap     *lap         // if it is to be timed
	once    func() error // calls start, and gives the launch back to its kernel

	serial uint64   // of the launches for which first and space hold, or 0
	first  *variant // before tuning

	// block has the arguments for laidOut, if that is not nil, and the whole range is then one grid.
	laidOut    *variant
	block      []byte
	grid       ptx.Grid
	localBytes int
}

func (k *kernel) takeLaunch() *launch {
	l := k.spare.Swap(nil)
	if l == nil {
		l = &launch{kernel: k}
		l.once = func() error {
			defer k.spare.Store(l)
			return l.start()
		}
	}
	return l
}

func (k *kernel) Prepare(l *device.Launch) {
	if volume(l.Global) != 0 {
		_ = (&launch{Launch: l, kernel: k, stream: k.program.session.service}).prepare() // Run meets any failure again
	}
}

func (k *kernel) Run(l *device.Launch) error {
	service := k.program.session.service
	start, _, err := service.Prepare(k, l)
	if err != nil {
		return err
	}
	return cmp.Or(start(), service.Wait())
}

func (st *stream) Prepare(of device.Kernel, l *device.Launch) (start func() error, waits bool, err error) {
	if volume(l.Global) == 0 {
		return func() error { return nil }, false, nil
	}
	ready := of.(*kernel).takeLaunch()
	ready.Launch, ready.stream, ready.lap = l, st, nil
	if l.Serial != 0 && l.Serial == ready.serial {
		ready.variant = ready.first
	} else {
		err = ready.prepare()
	}
	if err == nil {
		err = ready.tune()
	}
	if err != nil {
		return nil, false, ready.failure(err)
	}
	return ready.once, ready.variant.code.Prints, nil
}

// failure names the kernel, unless the error is an earlier one's fault.
func (l *launch) failure(err error) error {
	if err == nil || l.stream.session.fault() != nil {
		return err
	}
	return fmt.Errorf("kernel '%s': %w", l.kernel.source.Name, err)
}

func (l *launch) prepare() (err error) {
	k := l.kernel
	l.serial, l.laidOut = 0, nil
	if len(l.Args) != len(k.source.Params) || len(l.Addresses) != len(l.Args) {
		return fmt.Errorf("%d arguments and %d addresses for %d parameters", len(l.Args), len(l.Addresses), len(k.source.Params))
	}
	if size := volume(l.Local); size == 0 || max(size, l.Local[0], l.Local[1]) > ptx.MaxGroupSize || l.Local[2] > maxGroupDepth {
		return fmt.Errorf("a work-group of %v is not possible", l.Local)
	}
	l.space = ptx.NewRange(l.Dims, l.Global, k.regroup(l.Global, l.Local), l.Offset)
	facts := l.space.Facts()
	facts.SmallObjects, facts.NoAlias = k.traits.MemoryFacts(l.Launch)
	facts.AlignedBuffers = true
	for _, address := range l.Addresses {
		facts.AlignedBuffers = facts.AlignedBuffers && address%ptx.BufferAlign == 0
	}
	// Code for every format is five times as slow, and takes the driver longer than code for each does.
	device.AssumeFormats(&facts.Facts, k.source, l.Launch)
	if l.variant, err = k.choose(facts, volume(l.Global)); err != nil {
		return err
	}
	if need, most := l.layOut(nil), l.stream.session.card.info.LocalMemory; need > most {
		return fmt.Errorf("it needs %d bytes of local memory, with alignment, and the device has %d", need, most)
	}
	if l.variant.facts == facts { // otherwise the kernel counts launches, to see if they earn a variant
		l.serial, l.first = l.Serial, l.variant
	}
	return nil
}

// layOut puts the arguments in block, unless that is nil, and returns the bytes of local memory.
func (l *launch) layOut(block []byte) int {
	code := l.variant.code
	localBytes := code.LocalBytes
	for i := range l.Args {
		arg, param, word := &l.Args[i], &l.kernel.source.Params[i], l.Addresses[i]
		if param.Type == ir.Ptr(ir.SpaceLocal) {
			localBytes = abi.AlignUp(localBytes, abi.MaxAlign)
			word, localBytes = uint64(localBytes), device.AddSizes(localBytes, int64(arg.LocalSize))
		}
		if block == nil {
			continue
		}
		switch place := block[code.Args[i]:]; {
		case !param.Type.IsPtr() || abi.InBlock(param):
			size, _ := abi.ArgSize(param)
			copy(place[:size], arg.Value)
		case param.Decl != nil && param.Decl.Kind == ir.DeclImage:
			copy(place[:unsafe.Sizeof(abi.Image{})], arg.Value)
			binary.LittleEndian.PutUint64(place[unsafe.Offsetof(abi.Image{}.Data):], word)
		default:
			binary.LittleEndian.PutUint64(place, word)
		}
	}
	if stack := code.Stack; stack.ArgumentBytes > 0 {
		return abi.AlignUp(code.LocalBytes, abi.MaxAlign) + int(stack.Count)*int(stack.ArgumentBytes)
	}
	return localBytes
}

func (l *launch) start() error {
	if l.variant.code.Prints {
		return l.failure(l.runAndPrint())
	}
	if l.lap != nil {
		return l.failure(l.lap.time(l.stream, l.startGrids))
	}
	return l.failure(l.startGrids())
}

func (l *launch) startGrids() error {
	if l.kernel.lastStream.Load() != l.stream {
		l.kernel.lastStream.Store(l.stream)
	}
	v := l.variant
	if l.laidOut == v {
		return l.startGrid()
	}
	l.laidOut, l.block = nil, append(l.block[:0], v.block...)
	l.localBytes = l.layOut(l.block)
	grids := 0
	for l.grid = range v.code.Grids(l.space, l.block) {
		if err := l.startGrid(); err != nil {
			return err
		}
		grids++
	}
	if grids == 1 && !v.code.Prints {
		l.laidOut = v
	}
	return nil
}

func (l *launch) startGrid() error {
	if l.Context != nil && l.Context.Err() != nil { // the last chance: the driver takes nothing back
		return l.Context.Err()
	}
	st := l.stream
	return st.session.doOnStream(launching, func() error {
		err := st.session.api.Launch(st.handle, l.variant.function, l.grid.Groups, l.grid.Threads, l.localBytes, l.block)
		if err == nil {
			l.kernel.lastLaunch.Store(st.given.Add(1))
		}
		return err
	})
}

func (l *launch) runAndPrint() (err error) {
	st := l.stream
	st.printing.Lock()
	defer st.printing.Unlock()
	if st.output == nil {
		if st.output, err = st.session.Alloc(printf.BufferSize); err != nil {
			return fmt.Errorf("printf: %w", err)
		}
	}
	l.space.Printf = st.output.Address()
	// Every record that the header counts gets written, so the records need no clearing.
	header := make([]byte, unsafe.Sizeof(abi.PrintfBuffer{}))
	if err := st.Fill(device.Place{Address: l.space.Printf}, device.Linear(len(header)), []byte{0}); err != nil {
		return err
	}
	if err := l.startGrids(); err != nil {
		return err
	}
	if err := st.read(header, l.space.Printf); err != nil {
		return err
	}
	records := make([]byte, printf.Written(header))
	if err := st.read(records, l.space.Printf); err != nil {
		return err
	}
	text, complete := printf.DrainWith(records, st.stringReader())
	if len(text) > 0 {
		_, _ = cmp.Or[io.Writer](l.Output, os.Stdout).Write(text) // as in C, lost output does not stop the program
	}
	if !complete {
		device.WarnOfLostOutput(l.kernel.source.Name)
	}
	return nil
}

// read fills memory that is not pinned, and so has it when it returns.
func (st *stream) read(host []byte, address uint64) error {
	return st.Copy(device.Place{Host: host}, device.Place{Address: address}, device.Linear(len(host)))
}

// stringReader reads the card's memory a block at a time, and each only once.
func (st *stream) stringReader() printf.Strings {
	blocks := map[uint64][]byte{}
	return func(address uint64, limit int) string {
		if address == 0 {
			return "(null)"
		}
		var text []byte
		for len(text) < limit {
			start := address &^ (minBlock - 1)
			if blocks[start] == nil {
				block := make([]byte, minBlock)
				if st.read(block, start) != nil { // the driver checks the address
					return "(invalid string)"
				}
				blocks[start] = block
			}
			part, _, ends := bytes.Cut(blocks[start][address-start:], []byte{0})
			if text, address = append(text, part...), start+minBlock; ends {
				break
			}
		}
		return string(text[:min(len(text), limit)])
	}
}
