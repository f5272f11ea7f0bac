package ex

import (
	"archive/zip"
	"compress/gzip"
	"strings"
)

// ZlibGzip is :zlib.gzip/1.
func ZlibGzip(data any) string {
	var out strings.Builder
	writer := gzip.NewWriter(&out)
	// Writing to a strings.Builder cannot fail.
	_, _ = writer.Write([]byte(IOIodataToBinary(data)))
	_ = writer.Close()
	return out.String()
}

// ZlibGunzip is :zlib.gunzip/1.
func ZlibGunzip(data any) string {
	inflated, ok := inflate(gzip.NewReader(strings.NewReader(IOIodataToBinary(data))))
	if !ok {
		panic(failure("ErlangError", "original", Atom("data_error"), "message", "Erlang error: :data_error"))
	}
	return inflated
}

// ZipUnzip is :zip.unzip/2. A binary is the archive itself; a charlist is its path.
func ZipUnzip(archive, options any) any {
	if !Same(options, List{Atom("memory")}) {
		panic(NotPorted(":zip.unzip with options other than [:memory]"))
	}
	if IsList(archive) {
		if archive = FileRead(archive); is[Error](archive) {
			return archive
		}
		archive = archive.(Ok).Value
	}
	data := need[string](archive)
	reader, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
	if err != nil {
		return Error{Atom("bad_eocd")}
	}
	members := List{}
	for _, file := range reader.File {
		if content, ok := inflate(file.Open()); !ok {
			return Error{Atom("bad_crc")}
		} else if !file.FileInfo().IsDir() {
			members = append(members, Tuple{StringToCharlist(file.Name), content})
		}
	}
	return Ok{members}
}
