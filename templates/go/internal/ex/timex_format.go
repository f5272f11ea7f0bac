package ex

// TimexStrftime is Timex.format/2,3, with its format rewritten for Calendar.strftime.
func TimexStrftime(value, layout any) any {
	return ofTimexMoment(value, func(moment Map, kind string) any {
		if moment.intAt("year") < 1000 {
			panic(NotPorted("Timex.format before the year 1000"))
		}
		if kind == "Date" {
			value = TimexToNaiveDatetime(value)
		}
		return Ok{CalendarStrftime(value, layout)}
	})
}

// TimexStrftimeOrRaise is Timex.format!/2,3, in the same way.
func TimexStrftimeOrRaise(value, layout any) string {
	result, ok := TimexStrftime(value, layout).(Ok)
	if !ok {
		panic(ArgumentError("invalid_date"))
	}
	return result.Value.(string)
}
