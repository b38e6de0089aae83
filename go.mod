module github.com/trefoil-cl/trefoil

go 1.26
