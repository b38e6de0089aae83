module github.com/trefoil-cl/trefoil

go 1.26.0

require golang.org/x/text v0.42.0

require (
	github.com/google/go-cmp v0.7.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
)
