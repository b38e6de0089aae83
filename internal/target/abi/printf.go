package abi

// PrintfBuffer heads the memory in which a launch's calls of printf leave their arguments, as
// records that package printf defines. The records follow it.
type PrintfBuffer struct {
	Used uint64 // bytes reserved so far, by atomic addition; refused calls count too
	_    [7]uint64
}

// PrintfCapacity is the offset among the records from which a call of printf is refused.
const PrintfCapacity = 16 << 20
