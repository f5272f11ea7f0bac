package ex

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

func pathText(value any) string {
	require(IsBinary(value) || IsList(value))
	return Text(value)
}

func tidyPath(name string) string { return cmp.Or(strings.TrimSuffix(name, "/"), name) }

// PathJoin is Path.join/1,2.
func PathJoin(left any, right ...any) string {
	if len(right) == 0 {
		parts := need[List](left)
		require(len(parts) > 0)
		joined := pathText(parts[0])
		for _, part := range parts[1:] {
			joined = PathJoin(joined, part)
		}
		return joined
	}
	switch first, second := pathText(left), pathText(right[0]); {
	case second == "/":
		return tidyPath(tidyPath(first))
	case first == "":
		return tidyPath(strings.TrimPrefix(second, "/"))
	default:
		return tidyPath(strings.TrimSuffix(first, "/") + "/" + strings.TrimPrefix(second, "/"))
	}
}

// PathSplit is Path.split/1.
func PathSplit(value any) List {
	parts := List{}
	if strings.HasPrefix(pathText(value), "/") {
		parts = append(parts, "/")
	}
	for part := range strings.SplitSeq(pathText(value), "/") {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// PathBasename is Path.basename/1,2.
func PathBasename(value any, extension ...any) string {
	_, name := path.Split(strings.TrimRight(pathText(value), "/"))
	if strings.HasSuffix(pathText(value), "/") {
		return name
	}
	return strings.TrimSuffix(name, pathText(optional(extension, 0, "")))
}

// PathDirname is Path.dirname/1.
func PathDirname(value any) string {
	directory, _ := path.Split(pathText(value))
	return cmp.Or(strings.TrimRight(directory, "/"), directory[:min(1, len(directory))], ".")
}

var pathExtension = regexp.MustCompile(`[^/](\.[^./]*)$`)

// PathExtname is Path.extname/1.
func PathExtname(value any) string {
	if groups := pathExtension.FindStringSubmatch(pathText(value)); groups != nil {
		return groups[1]
	}
	return ""
}

// PathRootname is Path.rootname/1,2.
func PathRootname(value any, extension ...any) string {
	root := strings.TrimSuffix(pathText(value), pathText(optional(extension, 0, path.Ext(pathText(value)))))
	if strings.HasSuffix(root, "/") {
		return pathText(value)
	}
	return root
}

// PathRelativeTo is Path.relative_to/2.
func PathRelativeTo(value, start any) string {
	switch parts, prefix := PathSplit(value), PathSplit(start); {
	case !slices.Equal(parts[:min(len(parts), len(prefix))], prefix):
		return pathText(value)
	case len(parts) == len(prefix):
		return "."
	default:
		return PathJoin(parts[len(prefix):])
	}
}

// PathExpand is Path.expand/1,2.
func PathExpand(value any, start ...any) string {
	whole, _ := os.Getwd()
	for _, part := range []string{pathText(optional(start, 0, ".")), pathText(value)} {
		if strings.HasPrefix(part+"/", "~/") {
			home, _ := os.UserHomeDir()
			part = home + part[1:]
		}
		if path.IsAbs(part) {
			whole = ""
		}
		whole = path.Join(whole, part)
	}
	return whole
}

// FilenameExtension is :filename.extension/1, which answers a charlist with a charlist.
func FilenameExtension(path any) any {
	if !IsList(path) {
		return PathExtname(path)
	}
	characters := List{}
	for _, character := range PathExtname(path) {
		characters = append(characters, int(character))
	}
	return characters
}
