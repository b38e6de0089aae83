// Fitting: the Remez exchange finds the best polynomial with real coefficients, and roundTogether
// finds one near it whose coefficients the target type can hold.

package main

import (
	"math/big"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/bigmath"
)

// A sample says that the polynomial should be y at x, and what a unit of error there costs.
type sample struct{ x, y, weight number }

const gridSize = 400

// chebyshevGrid crowds towards the ends of (-1, 1), as the extrema of a fit's error do. It has
// neither ends nor middle, where the functions that we fit are 0/0.
var chebyshevGrid = sync.OnceValue(func() []number {
	grid := make([]number, gridSize)
	for i := range grid {
		grid[i] = bigmath.Cos(bigmath.Pi().Mul(num(float64(i) + 0.5)).Div(num(gridSize))).Neg()
	}
	return grid
})

// fit returns the coefficients, lowest first and of so many bits, and their worst weighted error.
func fit(f target, from, to float64, terms, bits int) ([]number, number) {
	middle, radius := num(from).Add(num(to)).Scale(-1), num(to).Sub(num(from)).Scale(-1)
	samples := make([]sample, gridSize)
	for i, t := range chebyshevGrid() {
		x := middle.Add(radius.Mul(t))
		y, weight := f(x)
		samples[i] = sample{x, y, weight.Abs()}
	}
	coefficients := roundTogether(remez(samples, terms), samples, bits)
	worst := num(0)
	for _, s := range samples {
		if e := s.errorOf(coefficients).Abs(); worst.Less(e) {
			worst = e
		}
	}
	return coefficients, worst
}

func (s sample) errorOf(coefficients []number) number {
	value := num(0)
	for k := len(coefficients) - 1; k >= 0; k-- {
		value = value.Mul(s.x).Add(coefficients[k])
	}
	return value.Sub(s.y).Mul(s.weight)
}

// remez makes the error equal and alternating on terms+1 reference samples, moves these to the
// error's extrema, and repeats until they stay put.
func remez(samples []sample, terms int) []number {
	reference := make([]int, terms+1)
	for i := range reference {
		reference[i] = (4*i + 1) * len(samples) / (4*terms + 3) // lopsided, lest symmetry zero the error
	}
	for {
		coefficients := levelled(samples, reference)
		errors := make([]number, len(samples))
		for i, s := range samples {
			errors[i] = s.errorOf(coefficients)
		}
		if !exchange(reference, errors) {
			return coefficients
		}
	}
}

// levelled solves p(x) - y = +-E/weight at the reference samples for p.
func levelled(samples []sample, reference []int) []number {
	terms := len(reference) - 1
	system := make([][]number, len(reference))
	for i, at := range reference {
		s := samples[at]
		system[i] = append(powers(s.x, terms), num(float64(1-i%2*2)).Div(s.weight), s.y)
	}
	return solve(system)[:terms]
}

// exchange moves the reference to the largest alternating errors, and reports whether that gained.
func exchange(reference []int, errors []number) bool {
	larger := func(i, j int) bool { return errors[j].Abs().Less(errors[i].Abs()) }
	var peaks []int // of each run of one sign
	highest := 0
	for i, e := range errors {
		if last := len(peaks) - 1; last < 0 || e.Sign() != errors[peaks[last]].Sign() {
			peaks = append(peaks, i)
		} else if larger(i, peaks[last]) {
			peaks[last] = i
		}
		if larger(i, highest) {
			highest = i
		}
	}
	if errors[highest].Abs().Less(errors[reference[0]].Abs().Mul(num(1.001))) {
		return false
	}
	for len(peaks) > len(reference) {
		if last := len(peaks) - 1; larger(peaks[0], peaks[last]) {
			peaks = peaks[:last]
		} else {
			peaks = peaks[1:]
		}
	}
	copy(reference, peaks)
	return true
}

// roundTogether rounds the coefficients from the lowest up. After each, the higher ones move so as
// to make up for it, in the sense of weighted least squares.
func roundTogether(coefficients []number, samples []sample, bits int) []number {
	n := len(coefficients)
	moments := make([]number, 2*n) // sums of weight^2 x^k
	for k := range moments {
		moments[k] = num(0)
	}
	for _, s := range samples {
		for k, term := 0, s.weight.Mul(s.weight); k < len(moments); k, term = k+1, term.Mul(s.x) {
			moments[k] = moments[k].Add(term)
		}
	}
	for k := range coefficients {
		rounded := coefficients[k].Rounded(bits, big.ToNearestEven)
		lost := coefficients[k].Sub(rounded)
		coefficients[k] = rounded
		var system [][]number
		for i := k + 1; i < n; i++ {
			row := append([]number(nil), moments[i+k+1:i+n]...)
			system = append(system, append(row, moments[i+k].Mul(lost)))
		}
		for i, change := range solve(system) {
			coefficients[k+1+i] = coefficients[k+1+i].Add(change)
		}
	}
	return coefficients
}

// powers returns 1, x, ..., x^(n-1).
func powers(x number, n int) []number {
	list := []number{one}
	for len(list) < n {
		list = append(list, list[len(list)-1].Mul(x))
	}
	return list
}

// solve solves, by Gaussian elimination, a square system whose rows end in their right-hand sides.
func solve(rows [][]number) []number {
	n := len(rows)
	for k := range n {
		for i := k + 1; i < n; i++ {
			if rows[k][k].Abs().Less(rows[i][k].Abs()) {
				rows[k], rows[i] = rows[i], rows[k]
			}
		}
		for _, row := range rows[k+1:] {
			factor := row[k].Div(rows[k][k])
			for j := k + 1; j <= n; j++ {
				row[j] = row[j].Sub(factor.Mul(rows[k][j]))
			}
		}
	}
	solution := make([]number, n)
	for k := n - 1; k >= 0; k-- {
		rest := rows[k][n]
		for j := k + 1; j < n; j++ {
			rest = rest.Sub(rows[k][j].Mul(solution[j]))
		}
		solution[k] = rest.Div(rows[k][k])
	}
	return solution
}
