module app

go 1.24.0

require github.com/openjobspec/ojs-go-sdk v0.4.0

require golang.org/x/text v0.34.0

require github.com/jackc/pgx/v5 v5.8.0

require github.com/jackc/pgpassfile v1.0.0 // indirect

require github.com/jackc/pgservicefile v0.0.0-20240606120523-5a60cdf6a761 // indirect

require github.com/jackc/puddle/v2 v2.2.2 // indirect

require golang.org/x/sync v0.19.0 // indirect
