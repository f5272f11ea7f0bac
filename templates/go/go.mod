module app

go 1.24.0

require github.com/openjobspec/ojs-go-sdk v0.4.0

require golang.org/x/text v0.34.0
