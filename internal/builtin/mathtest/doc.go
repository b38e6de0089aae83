// Package mathtest holds the tests of the maths built-ins. They run kernels, and compare float and
// half results with package math, and double results with package bigmath.
//
// To measure the errors more closely than the default sample does:
//
//	go test ./internal/builtin/mathtest -run Accuracy -v -samples 1000000 -timeout 0
package mathtest
