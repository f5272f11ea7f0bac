package ex

import (
	"regexp"
	"strings"
)

const (
	versionNumber = `(?:0|[1-9]\d*)`
	versionPre    = `(?:` + versionNumber + `|\d*[a-zA-Z-][a-zA-Z\d-]*)`
)

var versionPattern = regexp.MustCompile(`^(` + versionNumber + `)\.(` + versionNumber + `)\.(` + versionNumber + `)` +
	`(?:-(` + versionPre + `(?:\.` + versionPre + `)*))?(?:\+[a-zA-Z\d-]+(?:\.[a-zA-Z\d-]+)*)?$`)

// versionRank returns a term that sorts as the version does.
func versionRank(version any) List {
	if StructName(version) == "Version" {
		pre := Field(version, "pre")
		return List{Field(version, "major"), Field(version, "minor"), Field(version, "patch"), Length(pre) == 0, pre}
	}
	groups := versionPattern.FindStringSubmatch(need[string](version))
	if groups == nil {
		panic(failure("Version.InvalidVersionError", "version", version))
	}
	pre := List{}
	for part := range strings.FieldsFuncSeq(groups[4], func(r rune) bool { return r == '.' }) {
		if pre = append(pre, part); strings.Trim(part, "0123456789") == "" {
			pre[len(pre)-1] = BigInt(part)
		}
	}
	return List{BigInt(groups[1]), BigInt(groups[2]), BigInt(groups[3]), len(pre) == 0, pre}
}

// VersionCompare is Version.compare/2.
func VersionCompare(left, right any) any {
	switch first, second := versionRank(left), versionRank(right); {
	case Less(first, second):
		return Atom("lt")
	case Greater(first, second):
		return Atom("gt")
	}
	return Atom("eq")
}
