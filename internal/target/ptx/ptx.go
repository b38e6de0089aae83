// Package ptx turns a kernel's IR into PTX, the text that NVIDIA's driver compiles for its cards.
package ptx
