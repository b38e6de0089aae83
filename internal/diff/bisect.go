package diff

// This file finds the part of Trefoil that makes a run go wrong, by leaving parts out.

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func (r *round) goesWrong(s setup) bool { return r.onTrefoil(s).wrong() }

// bisect names the part, given a setup that goes wrong.
func (r *round) bisect(s setup) string {
	if s.RoundTrip {
		bare := r.base
		bare.RoundTrip, bare.Optimise, bare.Cut = true, true, true
		if r.goesWrong(bare) {
			return "the round trip through SPIR-V: the writer or the reader"
		}
	}
	// A pass that is wrong is wrong on the interpreter too. Otherwise it may only bring a fault to light.
	interpreted := s
	interpreted.Target, interpreted.Width, interpreted.OneThread = interpreter, 0, r.atomics
	if s.Device == 0 && r.base.Target == interpreter && r.goesWrong(interpreted) {
		if pass := r.firstBadPass(interpreted); pass != "" {
			return pass + r.needsFacts(interpreted)
		}
		return "the passes that always run" + r.needsFacts(interpreted)
	}
	stage := "the GPU's target or device"
	if s.Device == 0 {
		stage = r.backEnd(s)
	}
	switch pass := r.firstBadPass(s); {
	case pass == "":
		return stage
	case s.Device != 0 || r.base.Target != interpreter:
		return fmt.Sprintf("%s, or in what %s makes of its output", pass, stage)
	default:
		return fmt.Sprintf("%s, given the output of %s", stage, pass)
	}
}

// firstBadPass returns the pass with which a run starts to go wrong, or nothing if it does without any.
func (r *round) firstBadPass(s setup) string {
	s.Cut = true
	none := r.onTrefoil(s)
	if !s.Optimise || none.wrong() || len(none.Passes) == 0 {
		return ""
	}
	passes := none.Passes
	i := sort.Search(len(passes)-1, func(i int) bool {
		s.Steps = passes[i].Step + 1
		return r.goesWrong(s)
	})
	return fmt.Sprintf("the pass '%s' (step %d)", passes[i].Name, passes[i].Step)
}

func (r *round) needsFacts(s setup) string {
	if s.Tuned {
		if s.Tuned = false; !r.goesWrong(s) {
			return ", only with the choices that tuning makes"
		}
		s.Tuned = true
	}
	if s.Hot {
		if s.Hot = false; !r.goesWrong(s) {
			return ", only once the kernel is hot"
		}
	}
	if s.General = true; !r.goesWrong(s) {
		return ", only under launch specialisation"
	}
	return ""
}

// backEnd tells widening, which every instruction set shares, from the code for one of them.
func (r *round) backEnd(s setup) string {
	when := r.needsFacts(s)
	native := slices.DeleteFunc(cpu.Targets(), func(target string) bool { return target == interpreter })
	var bad []int
	var spared []string // the other targets that are right where this one is not
	shared := false
	for _, width := range abi.Widths {
		at := s
		if at.Width = width; !r.goesWrong(at) {
			continue
		}
		bad = append(bad, width)
		for _, at.Target = range native {
			switch {
			case at.Target == s.Target:
			case r.goesWrong(at):
				shared = true
			case !slices.Contains(spared, at.Target):
				spared = append(spared, at.Target)
			}
		}
	}
	where := " at width " + strings.ReplaceAll(strings.Trim(fmt.Sprint(bad), "[]"), " ", ", ")
	if len(bad) == len(abi.Widths) {
		where = " at every width"
	} else if len(bad) == 0 {
		where = " only at the width that it chooses"
	}
	switch {
	case !shared && len(spared) > 0:
		return fmt.Sprintf("code generation for %s (not %s)%s%s", s.Target, strings.Join(spared, " or "), where, when)
	case shared && bad[0] > 1:
		return "widening" + where + when
	}
	return "widening or code generation" + where + when
}
