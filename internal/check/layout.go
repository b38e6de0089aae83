package check

// This file lays out the state that checked code and Go share. library.go writes these structs and
// constants as OpenCL C, so every field is a word, or an array or struct of words.

import "github.com/trefoil-cl/trefoil/internal/target/abi"

// A tag goes with every pointer, and names the object that the pointer was derived from:
// size<<tagSizeShift | flags | index. Private objects are numbered apart from the others, which have
// a row in the launch's table. The zero tag is no object.
const (
	tagIndex     = 1<<21 - 1
	tagLocal     = 1 << 21
	tagPrivate   = 1 << 22
	tagReadOnly  = 1 << 23
	tagSizeShift = 24
	tagIdentity  = 1<<tagSizeShift - 1
)

// A private or local object is followed by its shadow, which has a bit set for each bit that has no
// value yet. It starts at the next multiple of shadowAlign.
const (
	shadowAlign = 16
	unsetByte   = 0xff
	// paddingByte marks a byte that need never be set. It may be stored anywhere, but not used.
	paddingByte = 0x5a
)

func shadowOffset(size int64) int64 { return abi.AlignUp(size, shadowAlign) }

// A record describes an access in one word. From the top, it has the number of the thread, the
// thread's clock, the work-item's linear local id, flags, and the site. The clock ticks at the start
// of each group and wherever work-items synchronise, so records from one thread compare as times.
const (
	siteMask     = 1<<18 - 1
	recordShared = 1 << 18 // the cell's second record is in use
	recordWide   = 1 << 19 // and is from another work-group
	recordLocked = 1 << 20
	itemShift    = 21
)

// Each granule of shared memory has a cell of two records for each mode in which it is accessed.
const (
	modeWrite = iota
	modeRead
	modeAtomicWrite
	modeAtomicRead
	modeCount
)

// These go with a mode in a call of track.
const (
	modeMask = 3
	howFill  = 4 // the value is one byte, repeated
	howAsync = 8 // no work-item makes the access
)

// The distance between two accesses is the widest synchronisation that it takes to order them. An
// atomic operation reaches as far as its scope.
const (
	ordered = iota
	sameSubGroup
	sameGroup
	otherGroup
)

// The causes of faults.
const (
	causeBounds = iota + 1
	causeReadOnly
	causeMisaligned
	causeUnset
	causeRace
	causeUnfencedRace // a barrier lies between the two, but for the other kind of memory
	causeAbsent       // some work-items did not come to a barrier
	causeElsewhere    // they went to another
	causeMismatch     // they came with other arguments, or in another round of a loop
	causeUnfinished
	causeBadEvent
	causePixel
)

// What an event in the log does.
const (
	eventReads = 1 << iota
	eventWrites
	eventAcquires
	eventReleases
	eventWide // its scope is more than the work-group
	eventFence
	eventBarrier
	eventSubGroupBarrier
	eventSuspect
)

const (
	maxFaults    = 1 << 10 // that differ, in one thread and launch
	maxStrays    = 1 << 10
	maxCopies    = 1 << 8 // in flight; those beyond are not checked for races
	maxEvents    = 1 << 21
	subGroupSize = abi.SubGroupSize
)

// launchState is the checked kernel's extra argument. The table of objects follows it.
type launchState struct {
	Threads, ThreadBytes, ThreadCount uint64
	Owners                            uint64 // for each thread state: the local memory of the thread that took it
	Regions, RegionCount              uint64 // the rows that a pointer from memory may belong to, by address
	Reaches                           uint64 // a byte for each site
	GroupStarts                       uint64 // the time at which each group began, or 0 if nothing will ask
	Tick, ThreadShift                 uint64
	Log                               uint64 // 0 unless atomics order other accesses
	_                                 [5]uint64

	LogLock, LogUsed, LastEvent uint64
	LostSuspects                uint64
}

// objectRow describes an object that is not private.
type objectRow struct {
	Base, Tag uint64
	Start     uint64 // the offset at which an argument points
	// Cells is 0 for an object that cannot race. Otherwise the cells of a granule are at
	// Cells + Step*(address>>Shift), or for local memory at thread + Cells + Step*(offset>>Shift).
	Cells, Step, Shift uint64
	Planes             [modeCount]uint64 // from there to the first record of each mode
	Second             uint64            // and on to the second
	Rivals             [modeCount]uint64 // for each mode, the set of those that it can race with
	Fresh              uint64            // nothing wrote it before this launch
}

// threadState belongs to one thread for a launch. The cells of local memory follow it.
type threadState struct {
	Now, LocalEpoch, GlobalEpoch uint64 // an epoch is the time of the last barrier that fenced the memory
	ItemMask                     uint64
	Meeting                      meeting

	Launch, Tick, Logs      uint64
	Group, Size, GroupStart uint64
	LastBarrier             uint64
	Diverged                uint64 // so that the group's further faults mean little
	Held                    uint64 // how many of the thread's work-items hold the log's lock
	Logged                  uint64 // the group has an event in the log
	LastOld, LastNew        uint64 // the last suspect
	CopyCount, LastEvent    uint64
	FaultCount, LostFaults  uint64

	SubGroups [abi.MaxGroupSize / subGroupSize]subGroupState
	Copies    [maxCopies]asyncCopy
	Strays    [maxStrays]stray
	Faults    [2 * maxFaults]fault // a hash table
}

// meeting counts the work-items that wait at a barrier.
type meeting struct {
	Key, Count uint64
	First      uint64 // the site and work-item that came first
	Leader     uint64 // the work-item that will go on first
}

type subGroupState struct {
	Meeting                 meeting
	LocalEpoch, GlobalEpoch uint64
}

type asyncCopy struct {
	Event, Who, Count, Size uint64
	LocalEpoch, GlobalEpoch uint64 // when it began
	Ends                    [2]copyEnd
}

// copyEnd is the destination or the source of an async copy.
type copyEnd struct{ Address, Tag, Offset, Stride uint64 }

// stray remembers the object of a pointer that went into memory while it was out of bounds.
type stray struct{ Address, GroupStart, Tag, Offset uint64 }

// fault is the first occurrence of a fault, and their number.
type fault struct {
	Key, Count        uint64
	Cause, Who, Group uint64
	Tag, Offset, Size uint64
	Other             uint64 // the record of a second access or barrier
}

// event is an atomic operation, a fence or a barrier; or a suspect: two accesses that no barrier orders.
type event struct {
	What, Record, Group uint64
	Address             uint64 // for a suspect, the offset
	Epoch               uint64 // for a suspect, the tag
	SubGroupEpoch       uint64 // for a suspect, the earlier record
}
