package ex

func fillStruct(template any, fields []any, strict bool) any {
	if is[Atom](template) {
		panic(NotPorted("the fields and defaults of %" + Inspect(template) + "{}"))
	}
	require(IsStruct(template))
	filled := template.(Map)
	for entry := range Iterate(optional(fields, 0, List{})) {
		if key, value := needPair(entry); key != atomStruct && (strict || HasKey(filled, key)) {
			filled = Update(filled, key, value)
		}
	}
	return filled
}

// Struct is struct/1,2.
func Struct(template any, fields ...any) any { return fillStruct(template, fields, false) }

// StructOrRaise is struct!/1,2.
func StructOrRaise(template any, fields ...any) any { return fillStruct(template, fields, true) }
