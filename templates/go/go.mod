module app

go 1.24

require github.com/openjobspec/ojs-go-sdk v0.0.0-20260218185600-7528da5a5ca9
