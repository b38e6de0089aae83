package runtime

// This file moves bytes. One core cannot fill the memory bus, so large jobs are shared out.

import (
	"cmp"
	"sync"
	"sync/atomic"
)

const (
	// bytesPerPart repays waking a thread, and is large enough for copies to bypass the caches.
	bytesPerPart = 2 << 20
	// maxWorkers saturate the memory of most machines.
	maxWorkers = 16
	// fillBlock is how much of a pattern is laid out for copying: enough for a fast copy, and well
	// within the first-level cache.
	fillBlock = 8 << 10
)

// bulkThreads is how many threads the CPU device was allowed.
var bulkThreads atomic.Int32

// share calls work on consecutive parts of count units of unitSize bytes, in parallel if that pays. Each
// thread takes the next part when it is ready, so one that is slow to start holds nothing up.
func share(count, unitSize uint64, work func(from, to uint64)) error {
	parts := min(count*unitSize/bytesPerPart, count)
	workers := min(parts, maxWorkers, uint64(bulkThreads.Load()))
	if workers <= 1 {
		return Guard(func() error { work(0, count); return nil })
	}
	var next atomic.Uint64
	var unfinished sync.WaitGroup
	unfinished.Add(int(parts))
	errs := make([]error, parts)
	takeParts := func() {
		for i := next.Add(1) - 1; i < parts; i = next.Add(1) - 1 {
			from, to := i*(count/parts), (i+1)*(count/parts)
			if i == parts-1 {
				to = count
			}
			errs[i] = Guard(func() error { work(from, to); return nil })
			unfinished.Done()
		}
	}
	for range workers - 1 {
		go takeParts()
	}
	takeParts()
	unfinished.Wait()
	return cmp.Or(errs...)
}

// copyBytes fills dst from the start of src.
func copyBytes(dst, src []byte) error {
	src = src[:len(dst)]
	if Address(dst) == Address(src) {
		return nil // a CL_MEM_USE_HOST_PTR buffer, read into or written from its own memory
	}
	if overlap(dst, src) {
		return Guard(func() error { copy(dst, src); return nil })
	}
	return share(uint64(len(dst)), 1, func(from, to uint64) { copy(dst[from:to], src[from:to]) })
}

// copyBox copies between boxes with equally many rows of one width.
func copyBox(dst, src *box) error {
	if dst.dense() && src.dense() {
		return copyBytes(dst.data, src.data)
	}
	return share(dst.allRows(), dst.width, func(from, to uint64) {
		for i := from; i < to; i++ {
			copy(dst.row(i), src.row(i))
		}
	})
}

// fillBox repeats a pattern, whose size divides the box's width.
func fillBox(dst *box, pattern []byte) error {
	size := uint64(len(pattern))
	if dst.dense() {
		return share(uint64(len(dst.data))/size, size, func(from, to uint64) {
			fill(dst.data[from*size:to*size], pattern)
		})
	}
	return share(dst.allRows(), dst.width, func(from, to uint64) {
		first := dst.row(from)
		fill(first, pattern)
		for i := from + 1; i < to; i++ {
			copy(dst.row(i), first)
		}
	})
}

func fill(dst, pattern []byte) {
	if allZero(pattern) {
		clear(dst)
		return
	}
	done := copy(dst, pattern)
	for done < min(len(dst), fillBlock) {
		done += copy(dst[done:], dst[:done])
	}
	for block := dst[:done]; done < len(dst); {
		done += copy(dst[done:], block)
	}
}

func allZero(data []byte) bool {
	for _, b := range data {
		if b != 0 {
			return false
		}
	}
	return true
}
