package hostmem

import "golang.org/x/sys/unix"

func preferHugePages(mapping []byte) {
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // small pages serve as well, only slower
}
