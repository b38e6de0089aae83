package hostmem

import (
	"bytes"
	"fmt"
	"testing"
)

func recycled(t testing.TB, size int) *Block {
	t.Helper()
	b, err := AllocRecycled(size)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestSpareIsUsedOnceAndComesBackZero(t *testing.T) {
	const size = 1 << 20
	first := recycled(t, size)
	address := Address(first.Bytes())
	copy(first.Bytes(), bytes.Repeat([]byte{1}, size))
	first.Free()
	first.Free()
	for _, size := range []int{size - 100, size} {
		again, other := recycled(t, size), recycled(t, size)
		if Address(again.Bytes()) != address || Address(other.Bytes()) == address || !bytes.Equal(again.Bytes(), make([]byte, size)) {
			t.Errorf("%d bytes: the spare at %#x gave blocks at %#x and %#x, or is not clear", size, address, Address(again.Bytes()), Address(other.Bytes()))
		}
		other.Free()
		again.Free()
	}
}

func TestSparesAreBounded(t *testing.T) {
	var blocks []*Block
	for range 2 * maxSpareTotal / maxSpare {
		blocks = append(blocks, recycled(t, maxSpare))
	}
	for _, b := range blocks {
		b.Free()
	}
	if len(spares.blocks) != maxSpareTotal/maxSpare {
		t.Errorf("%d blocks are kept", len(spares.blocks))
	}
}

// BenchmarkTemporary allocates, touches and frees a block.
func BenchmarkTemporary(b *testing.B) {
	for _, size := range []int{512 << 10, 1 << 20, 4 << 20, maxSpare} {
		for name, alloc := range map[string]func(int) (*Block, error){"fresh": Alloc, "recycled": AllocRecycled} {
			b.Run(fmt.Sprint(size>>10, "KiB/", name), func(b *testing.B) {
				for b.Loop() {
					block, err := alloc(size)
					if err != nil {
						b.Fatal(err)
					}
					clear(block.Bytes())
					block.Free()
				}
			})
		}
	}
}
