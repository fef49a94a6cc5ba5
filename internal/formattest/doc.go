// Package formattest has only tests. They open what each released format stored, from files in testdata that never change.
package formattest
