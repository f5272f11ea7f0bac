// Runs the compiler's type checks on the packages named on stdin, and on their tests.
//
// `go vet` starts two processes for each package, and a batch has hundreds of ports packages.
package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
)

// listed is one object of `go list -json`.
type listed struct {
	ImportPath, Dir                    string
	GoFiles, TestGoFiles, XTestGoFiles []string
	Standard, DepOnly                  bool
}

type project struct {
	files    *token.FileSet
	standard types.Importer
	listed   map[string]listed
	checked  map[string]*types.Package
	failed   bool
}

func (p *project) Import(path string) (*types.Package, error) {
	one, ours := p.listed[path]
	if !ours {
		return p.standard.Import(path)
	}
	if p.checked[path] == nil {
		p.checked[path] = p.check(path, one.Dir, append(one.GoFiles, one.TestGoFiles...))
	}
	return p.checked[path], nil
}

func (p *project) check(path, folder string, names []string) *types.Package {
	var files []*ast.File
	for _, name := range names {
		file, err := parser.ParseFile(p.files, filepath.Join(folder, name), nil, parser.SkipObjectResolution)
		if err != nil {
			p.report(err)
		}
		files = append(files, file)
	}
	config := types.Config{Importer: p, Error: p.report}
	checked, _ := config.Check(path, p.files, files, nil)
	return checked
}

func (p *project) report(err error) {
	fmt.Fprintln(os.Stderr, err)
	p.failed = true
}

func main() {
	p := project{token.NewFileSet(), importer.Default(), map[string]listed{}, map[string]*types.Package{}, false}
	for input := json.NewDecoder(os.Stdin); input.More(); {
		var one listed
		if err := input.Decode(&one); err != nil {
			panic(err)
		}
		if one.DepOnly {
			one.TestGoFiles, one.XTestGoFiles = nil, nil
		}
		if !one.Standard {
			p.listed[one.ImportPath] = one
		}
	}
	for path, one := range p.listed {
		p.Import(path)
		p.check(path+"_test", one.Dir, one.XTestGoFiles)
	}
	if p.failed {
		os.Exit(1)
	}
}
