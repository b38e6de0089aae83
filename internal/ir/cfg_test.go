package ir

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// randomGraph has any control flow. Each block but the entry has a phi of its predecessors' numbers.
func randomGraph(random *rand.Rand) *Func {
	f := &Func{Name: "f", Params: []Param{{Type: Bool}}}
	count := 2 + random.IntN(10)
	for range count {
		f.NewBlock()
	}
	target := func() BlockID { return BlockID(1 + random.IntN(count-1)) }
	for id := range BlockID(count) {
		if b := NewBuilder(f, id); random.IntN(8) == 0 {
			b.Return(None)
		} else {
			b.Branch(f.Param(0), target(), target())
		}
	}
	for id := BlockID(1); int(id) < count; id++ {
		var args []Value
		for _, pred := range f.Blocks[id].Preds {
			args = append(args, f.ConstInt(I32, int64(100*pred+id)))
		}
		NewBuilder(f, id).Op(OpAbs, f.NewPhi(id, I32, args...))
	}
	return f
}

func eachGraph(check func(f *Func, random *rand.Rand)) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		check(randomGraph(random), random)
	}
}

// reaches reports whether a path leads from one block to another without touching avoid.
func reaches(f *Func, from, to, avoid BlockID) bool {
	seen := []BlockID{avoid}
	for work := []BlockID{from}; len(work) > 0; work = work[1:] {
		if !slices.Contains(seen, work[0]) {
			seen, work = append(seen, work[0]), append(work, f.Blocks[work[0]].Succs...)
		}
	}
	return slices.Contains(seen[1:], to)
}

func TestDominatorsMeetTheDefinition(t *testing.T) {
	eachGraph(func(f *Func, _ *rand.Rand) {
		dom := Dominators(f)
		preorder := dom.Preorder()
		for b := range BlockID(len(f.Blocks)) {
			if slices.Contains(dom.Order, b) != reaches(f, 0, b, NoBlock) {
				t.Fatalf("the order %v is wrong about b%d in\n%s", dom.Order, b, f)
			}
		}
		for _, a := range dom.Order {
			for _, b := range dom.Order {
				want := !reaches(f, 0, b, a)
				if dom.Dominates(a, b) != want || want && slices.Index(preorder, a) > slices.Index(preorder, b) {
					t.Fatalf("wrong about b%d over b%d in\n%s", a, b, f)
				}
			}
		}
	})
}

func TestLoopsMeetTheDefinition(t *testing.T) {
	eachGraph(func(f *Func, _ *rand.Rand) {
		dom := Dominators(f)
		forest, forward := FindLoops(f, dom), f.Clone()
		depth := make([]int, len(f.Blocks))
		for _, header := range dom.Order {
			var want []BlockID
			for _, b := range dom.Order {
				if slices.ContainsFunc(f.Blocks[header].Preds, func(latch BlockID) bool {
					return dom.Dominates(header, latch) && (b == header || reaches(f, b, latch, header))
				}) {
					want = append(want, b)
					depth[b]++
				}
			}
			if loop := forest.Of[header]; want != nil && (loop == nil || loop.Header != header || !slices.Equal(loop.Blocks, want)) {
				t.Fatalf("the loop at b%d is %v, not %v, in\n%s", header, want, loop, f)
			}
			forward.Blocks[header].Succs = slices.DeleteFunc(forward.Blocks[header].Succs, func(to BlockID) bool { return dom.Dominates(to, header) })
		}
		cyclic := false
		for _, b := range dom.Order {
			cyclic = cyclic || slices.ContainsFunc(forward.Blocks[b].Succs, func(succ BlockID) bool { return reaches(forward, succ, b, NoBlock) })
			if forest.Depth(b) != depth[b] {
				t.Fatalf("b%d has depth %d, not %d, in\n%s", b, depth[b], forest.Depth(b), f)
			}
		}
		if forest.Irreducible != cyclic {
			t.Fatalf("Irreducible is %v for\n%s", forest.Irreducible, f)
		}
	})
}

// trace follows a fixed sequence of choices, and returns what the first OpAbs instructions see.
func trace(f *Func) []uint64 {
	var seen []uint64
	choices, values := rand.New(rand.NewPCG(7, 8)), map[Value]uint64{}
	for from, b := NoBlock, BlockID(0); len(seen) < 30; {
		for _, v := range f.Blocks[b].Values {
			switch f.Op(v) {
			case OpPhi:
				arg := f.Arg(v, f.PredIndex(b, from))
				if values[v] = values[arg]; f.Op(arg) == OpConst {
					values[v] = f.Instr(arg).Aux
				}
			case OpAbs:
				seen = append(seen, values[f.Arg(v, 0)])
			case OpJump:
				from, b = b, f.Blocks[b].Succs[0]
			case OpBranch:
				from, b = b, f.Blocks[b].Succs[choices.IntN(2)]
			case OpReturn:
				return seen
			}
		}
	}
	return seen
}

func TestEditsKeepBehaviour(t *testing.T) {
	eachGraph(func(original *Func, random *rand.Rand) {
		f, text := original.Clone(), original.String()
		for range 6 {
			b := BlockID(random.IntN(len(f.Blocks)))
			switch preds := f.Blocks[b].Preds; random.IntN(4) {
			case 0:
				rest := f.SplitBlock(b, len(f.Phis(b)))
				NewBuilder(f, b).Jump(rest)
			case 1:
				if len(preds) > 0 {
					f.SplitEdge(preds[0], b)
				}
			case 2:
				if len(preds) > 0 {
					f.MergePreds(b, preds[random.IntN(len(preds)):])
				}
			default:
				_, forest := CanonicalLoops(f)
				for _, loop := range forest.Loops {
					if len(loop.Latches) != 1 || loop.Preheader(f) == NoBlock {
						t.Fatalf("the loop at b%d is not canonical in\n%s", loop.Header, f)
					}
				}
			}
			if err := VerifyFunc(f); err != nil || !slices.Equal(trace(f), trace(original)) || original.String() != text {
				t.Fatalf("%v:\n%s\nbecame\n%s", err, text, f)
			}
		}
	})
}

func TestLeavesAreShared(t *testing.T) {
	f := &Func{}
	var made []Value
	for n := range uint64(300) {
		made = append(made, f.Const(I32, n), f.Const(I32.Vec(4), n), f.Const(F32, n))
	}
	for _, v := range made {
		if in := *f.Instr(v); f.Const(in.Type, in.Aux|1<<40) != v {
			t.Fatalf("%s %d was made twice", in.Type, in.Aux)
		}
	}
	if f.NumValues() != len(made)+1 {
		t.Errorf("%d values for %d constants", f.NumValues()-1, len(made))
	}
}

func TestExtractCopiesWhatIsReached(t *testing.T) {
	const reached = `global @table constant size 8 align 8 reloc 0 @text 0
global @text constant size 1 align 1

func @leaf() {
b0:
	%1 = load i8 @table align 1
	return
}

kernel @k() {
b0:
	call @leaf
	call @leaf
	return
}
`
	m := MustParse("global @unused local size 4\nfunc @other()\n" + reached)
	copied := Extract(m.Func("k"))
	if err := Verify(copied); err != nil || copied.String() != reached || copied.Funcs[0] == m.Func("leaf") {
		t.Errorf("%v:\n%s", err, copied)
	}
}

// Asked in any order, and with removals between, PredIndex must not search the length of the list each time.
func TestPredIndexInALongList(t *testing.T) {
	const count = 2000
	f := &Func{Name: "f", Blocks: make([]Block, count+1)}
	var args []Value
	for pred := range BlockID(count) {
		f.AddEdge(pred, count)
		args = append(args, f.ConstInt(I32, int64(pred)))
	}
	phi, far := f.NewPhi(count, I32, args...), 0
	for _, n := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
		pred := BlockID(n)
		noted := int(*f.placeHint(count, pred))
		i := f.PredIndex(count, pred)
		if f.Blocks[count].Preds[i] != pred || f.Arg(phi, i) != args[pred] {
			t.Fatalf("b%d is not at %d with its operand", pred, i)
		}
		if max(i-noted, noted-i) > shortList {
			far++
		}
		if f.RemovePred(count, i); f.PredIndex(count, pred) != -1 {
			t.Fatalf("b%d is still found", pred)
		}
	}
	if far > 20 {
		t.Errorf("%d of %d searches began far away", far, count)
	}
}
