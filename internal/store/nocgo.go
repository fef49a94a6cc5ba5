//go:build !cgo

package store

// Without cgo the SQLite driver is a stub that fails only when it is run. This makes the build fail and say why.
const _ int = "Skiff needs cgo for SQLite: install a C compiler and set CGO_ENABLED=1"
