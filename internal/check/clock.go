package check

// A clock is a vector clock: for each of some keys, the time before which all is known to have happened.
// A launch may have a million work-items that each add one entry to the clock of a lock, so a clock is a
// Patricia tree that shares its nodes with those it was made from (Okasaki and Gill, 1998). nil is empty.

import "math/bits"

type clock struct {
	key      uint64 // of a leaf, or the bits above branch
	branch   uint64 // the bit that tells the children apart, or 0 in a leaf
	time     uint64
	children [2]*clock
}

func (c *clock) side(key uint64) int {
	if key&c.branch != 0 {
		return 1
	}
	return 0
}

func (c *clock) spans(key uint64) bool { return key&^(2*c.branch-1) == c.key }

func (c *clock) at(key uint64) uint64 {
	for c != nil && c.branch != 0 {
		c = c.children[c.side(key)]
	}
	if c == nil || c.key != key {
		return 0
	}
	return c.time
}

func (c *clock) with(key, time uint64) *clock {
	if time <= c.at(key) {
		return c
	}
	return c.join(&clock{key: key, time: time})
}

// join returns the later time of each key. It returns one of the two where it can, which keeps later joins short.
func (c *clock) join(d *clock) *clock {
	switch {
	case d == nil || c == d:
		return c
	case c == nil:
		return d
	case c.branch < d.branch:
		return d.join(c)
	}
	children := c.children
	switch {
	case c.branch == 0 && c.key == d.key:
		if c.time < d.time {
			return d
		}
	case c.branch == d.branch && c.key == d.key:
		if children = [2]*clock{children[0].join(d.children[0]), children[1].join(d.children[1])}; children == d.children {
			return d
		}
	case c.branch > d.branch && c.spans(d.key):
		children[c.side(d.key)] = children[c.side(d.key)].join(d)
	default:
		parent := &clock{branch: 1 << (bits.Len64(c.key^d.key) - 1)}
		parent.key = c.key &^ (2*parent.branch - 1)
		parent.children[parent.side(c.key)], parent.children[parent.side(d.key)] = c, d
		return parent
	}
	if children == c.children {
		return c
	}
	return &clock{key: c.key, branch: c.branch, children: children}
}
