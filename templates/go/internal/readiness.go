// Package internal reads the project's own source to tell what each handler still waits for.
package internal

import (
	"embed"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"app/internal/ex"
	"app/internal/runtime"
)

//go:embed app handlers ports
var source embed.FS

// A declaration is a function, method or variable, known by a name such as
// "ports/shoporders.Get" or "handlers.ShopReceipt.Perform".
type declaration struct {
	uses       []string
	notPorted  []string
	gated      bool
	readOnly   bool
	onlyPanics bool // it has no statement but its gate and a panic
	parameters int  // or -1 for a variable
	isVariadic bool
	viaPort    map[string][]int // the functions that it gives to ex.Port, with the number of arguments
	atoms      []string
	// The application and the key of each setting that it reads. One that is computed is empty.
	settings [][]string
}

// Method finds a method that the Elixir may have gained after its handler was edited.
func Method(handler any, name string) runtime.Handler {
	if method := reflect.ValueOf(handler).MethodByName(name); method.IsValid() {
		return runtime.Adapt(method.Interface())
	}
	return func(*runtime.Job) any { panic(ex.NotPorted(name)) }
}

// Needs lists the ports, the holes and the settings with no value that a handler's methods can reach.
func Needs(handler string, methods ...string) func() runtime.Needs {
	return sync.OnceValue(func() (needs runtime.Needs) {
		for _, method := range methods {
			if name := methodName(handler, method); declarations()[name] == nil {
				needs.Unfinished = append(needs.Unfinished, name)
			}
		}
		var all declaration
		for name, found := range reachable(handler, methods, true) {
			all.uses = append(all.uses, found.uses...)
			all.atoms = append(all.atoms, found.atoms...)
			all.settings = append(all.settings, found.settings...)
			found.addTo(&needs, name)
		}
		needs.Settings = all.unmetSettings()
		if problem, isUnread := needs.Settings["settings.json"]; isUnread {
			needs.Settings, needs.Unfinished = nil, append(needs.Unfinished, problem)
		}
		if problem := runtime.UnmetDatabase(all.uses); problem != "" {
			needs.Unfinished = append(needs.Unfinished, problem)
		}
		for _, list := range []*[]string{&needs.Translated, &needs.Written, &needs.Stubs, &needs.Holes, &needs.Unfinished, &needs.Bypassed} {
			slices.Sort(*list)
			*list = slices.Compact(*list)
		}
		return needs
	})
}

func (d declaration) addTo(needs *runtime.Needs, name string) {
	label := ex.PortLabel(name)
	switch {
	case isAdapter(name):
		return
	case !isPort(name):
		needs.Holes = append(needs.Holes, d.notPorted...)
		if d.parameters >= 0 {
			needs.Translated = append(needs.Translated, name[strings.LastIndex(name, ".")+1:])
		}
	case d.isStubOf(label):
		needs.Stubs = append(needs.Stubs, label)
	case label != "" && d.notPorted == nil:
		needs.Written = append(needs.Written, label)
	default:
		needs.Unfinished = append(needs.Unfinished, d.notPorted...)
	}
	if d.readOnly && label != "" {
		needs.ReadOnly = append(needs.ReadOnly, label)
	}
	for _, used := range d.uses {
		given, port := d.viaPort[used], declarations()[used]
		if port == nil {
			continue
		}
		if port.isStubOf(ex.PortLabel(used)) && d.mentions(used) > len(given) {
			needs.Bypassed = append(needs.Bypassed, ex.PortLabel(used))
		}
		// The compiler cannot see this through ex.Port.
		if port.parameters >= 0 && !port.isVariadic && slices.ContainsFunc(given, func(count int) bool { return count != port.parameters }) {
			needs.Unfinished = append(needs.Unfinished, used+", which has another number of parameters than it is given")
		}
	}
}

func (d declaration) isStubOf(label string) bool {
	return d.onlyPanics && d.gated && slices.Equal(d.notPorted, []string{label})
}

func (d declaration) mentions(name string) (count int) {
	for _, used := range d.uses {
		if used == name {
			count++
		}
	}
	return count
}

// unmetSettings takes a computed application or key for any atom that the code names.
func (d declaration) unmetSettings() map[string]string {
	if len(d.settings) == 0 {
		return nil
	}
	mayBe := func(written, name string) bool {
		return written == looseName(name) || written == "" && slices.Contains(d.atoms, looseName(name))
	}
	return ex.UnmetSettings(func(application, key string) bool {
		return slices.ContainsFunc(d.settings, func(read []string) bool {
			return mayBe(read[0], application) && (len(read) == 1 || mayBe(read[1], key))
		})
	})
}

// looseName is the same for :page_size and for atom.PageSize.
func looseName(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}

// Ungated lists the ports that a handler's methods call and that start with neither ex.Effect nor
// ex.ReadOnly, so that a shadow run cannot know whether they are safe.
func Ungated(handler string, methods ...string) func() []string {
	return func() []string {
		var names []string
		for name, found := range reachable(handler, methods, false) {
			if isPort(name) && !found.gated {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		return names
	}
}

func methodName(handler, method string) string {
	return "handlers." + handler + "." + method
}

func isPort(name string) bool {
	return strings.HasPrefix(name, "ports/")
}

// isAdapter reports a function through which handlers call a port.
func isAdapter(name string) bool {
	return strings.HasPrefix(name, "app.")
}

func reachable(handler string, methods []string, throughPorts bool) map[string]*declaration {
	var pending []string
	for _, method := range methods {
		pending = append(pending, methodName(handler, method))
	}
	found := map[string]*declaration{}
	for len(pending) > 0 {
		name := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		next := declarations()[name]
		if next == nil || found[name] != nil {
			continue
		}
		found[name] = next
		if throughPorts || !isPort(name) {
			pending = append(pending, next.uses...)
		}
	}
	return found
}

var declarations = sync.OnceValue(func() map[string]*declaration {
	all := map[string]*declaration{}
	err := fs.WalkDir(source, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := source.ReadFile(name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		if err == nil {
			newScope(path.Dir(name), file).declare(file, all)
		}
		return err
	})
	if err != nil {
		// The compiler has already accepted these files.
		panic(err)
	}
	return all
})

// A scope turns the identifiers of one file into the names of declarations.
type scope struct {
	folder string
	// What a name before a dot stands for: an imported package, or the receiver's type.
	prefixes map[string]string
}

func newScope(folder string, file *ast.File) scope {
	prefixes := map[string]string{}
	for _, imported := range file.Imports {
		target, _ := strconv.Unquote(imported.Path.Value)
		_, inside, _ := strings.Cut(target, "/internal/")
		name := path.Base(target)
		if imported.Name != nil {
			name = imported.Name.Name
		}
		prefixes[name] = inside
	}
	return scope{folder, prefixes}
}

func (s scope) declare(file *ast.File, all map[string]*declaration) {
	for _, declared := range file.Decls {
		switch node := declared.(type) {
		case *ast.FuncDecl:
			owner, inner := s.folder, s
			if node.Recv != nil {
				receiver := node.Recv.List[0]
				owner = s.owner(receiver.Type)
				inner.prefixes = maps.Clone(s.prefixes)
				for _, name := range receiver.Names {
					inner.prefixes[name.Name] = owner
				}
			}
			if node.Body != nil {
				found := inner.read(node.Body)
				found.onlyPanics, found.parameters = len(node.Body.List) == 2, node.Type.Params.NumFields()
				for _, field := range node.Type.Params.List {
					_, found.isVariadic = field.Type.(*ast.Ellipsis)
				}
				all[owner+"."+node.Name.Name] = found
			}
		case *ast.GenDecl:
			for _, spec := range node.Specs {
				if values, ok := spec.(*ast.ValueSpec); ok {
					for _, name := range values.Names {
						all[s.folder+"."+name.Name] = s.read(values)
					}
				}
			}
		}
	}
}

// owner names the type in a receiver or in a literal such as ShopReceipt{}.
func (s scope) owner(node ast.Expr) string {
	switch node := ast.Unparen(node).(type) {
	case *ast.Ident:
		return s.folder + "." + node.Name
	case *ast.StarExpr:
		return s.owner(node.X)
	case *ast.CompositeLit:
		return s.owner(node.Type)
	}
	return ""
}

func (s scope) read(root ast.Node) *declaration {
	found := &declaration{parameters: -1, viaPort: map[string][]int{}}
	ast.Inspect(root, func(node ast.Node) bool {
		if name := s.atom(node); name != "" {
			found.atoms = append(found.atoms, name)
		}
		switch node := node.(type) {
		case *ast.Ident:
			found.uses = append(found.uses, s.folder+"."+node.Name)
		case *ast.SelectorExpr:
			found.uses = append(found.uses, s.selected(node))
		case *ast.CallExpr:
			s.noteCall(node, found)
		}
		return true
	})
	return found
}

func (s scope) selected(node *ast.SelectorExpr) string {
	if name, ok := node.X.(*ast.Ident); ok {
		return s.prefixes[name.Name] + "." + node.Sel.Name
	}
	return s.owner(node.X) + "." + node.Sel.Name
}

// atom gives the loose name of an atom or a module, or of the one that leads a list.
func (s scope) atom(node ast.Node) string {
	switch node := node.(type) {
	case *ast.CompositeLit:
		if len(node.Elts) > 0 {
			return s.atom(node.Elts[0])
		}
	case *ast.SelectorExpr:
		if name, ok := strings.CutPrefix(s.selected(node), "atom."); ok {
			return looseName(name)
		}
	case *ast.CallExpr:
		function, _ := node.Fun.(*ast.SelectorExpr)
		if function != nil && len(node.Args) == 1 && slices.Contains([]string{"ex.Atom", "ex.Module"}, s.selected(function)) {
			if literal, ok := node.Args[0].(*ast.BasicLit); ok {
				name, _ := strconv.Unquote(literal.Value)
				return looseName(name)
			}
		}
	}
	return ""
}

func (s scope) noteCall(call *ast.CallExpr, found *declaration) {
	function, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) == 0 {
		return
	}
	if strings.HasPrefix(s.selected(function), "ex.Application") {
		var read []string
		for _, argument := range call.Args[:min(2, len(call.Args))] {
			read = append(read, s.atom(argument))
		}
		found.settings = append(found.settings, read)
	}
	switch s.selected(function) {
	case "ex.Effect":
		found.gated = true
	case "ex.ReadOnly":
		found.gated, found.readOnly = true, true
	case "ex.Port":
		name := ""
		switch port := call.Args[min(1, len(call.Args)-1)].(type) {
		case *ast.Ident:
			name = s.folder + "." + port.Name
		case *ast.SelectorExpr:
			name = s.selected(port)
		}
		if !call.Ellipsis.IsValid() {
			found.viaPort[name] = append(found.viaPort[name], len(call.Args)-1)
		}
	case "ex.NotPorted":
		label := "unfinished code"
		if literal, ok := call.Args[0].(*ast.BasicLit); ok {
			label, _ = strconv.Unquote(literal.Value)
		}
		found.notPorted = append(found.notPorted, label)
	}
}
