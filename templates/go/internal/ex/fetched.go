package ex

// okOrError is what the fetch functions return for a value that may be Missing.
func okOrError(found any) any {
	if found == Missing {
		return atomError
	}
	return Ok{found}
}
