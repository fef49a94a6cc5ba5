package formattest

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// No fixture can set every field of every command, and CBOR would read two fields that swapped numbers without an error.
func TestEncodedFieldsKeepTheirNumbers(t *testing.T) {
	var fields strings.Builder
	source := os.DirFS("../..")
	list := func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file := must(parser.ParseFile(token.NewFileSet(), name, must(fs.ReadFile(source, name))(t), 0))(t)
		for node := range ast.Preorder(file) {
			if declared, isType := node.(*ast.TypeSpec); isType {
				for _, field := range encodedFields(declared.Type) {
					fmt.Fprintf(&fields, "%s.%s %s\n", file.Name, declared.Name, field)
				}
			}
		}
		return nil
	}
	for _, folder := range []string{"api", "cache", "cluster", "fsm", "internal", "sweeper"} {
		require.NoError(t, fs.WalkDir(source, folder, list))
	}
	require.ElementsMatch(t, strings.Split(string(must(os.ReadFile("testdata/fields.txt"))(t)), "\n"), strings.Split(fields.String(), "\n"),
		"list a new or renamed field in testdata/fields.txt; a number never gets another meaning")
}

// encodedFields gives each field of a struct that has CBOR tags: its number, or its place in an array, its name and type.
func encodedFields(declared ast.Expr) (fields []string) {
	structure, isStruct := declared.(*ast.StructType)
	if !isStruct {
		return nil
	}
	isArray := false
	for _, field := range structure.Fields.List {
		var tag string
		if field.Tag != nil {
			tag = reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("cbor")
		}
		number, options, _ := strings.Cut(tag, ",")
		if options == "toarray" {
			isArray = true
			continue
		}
		for _, name := range field.Names {
			if isArray {
				number = fmt.Sprintf("[%d]", len(fields))
			}
			if number != "" {
				fields = append(fields, fmt.Sprint(number, " ", name, " ", types.ExprString(field.Type)))
			}
		}
	}
	return fields
}
