package ex

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"time"
)

var posixNames = map[syscall.Errno]Atom{
	syscall.EACCES: "eacces", syscall.EBUSY: "ebusy", syscall.EEXIST: "eexist", syscall.EINVAL: "einval",
	syscall.EISDIR: "eisdir", syscall.ELOOP: "eloop", syscall.EMFILE: "emfile", syscall.ENAMETOOLONG: "enametoolong",
	syscall.ENOENT: "enoent", syscall.ENOSPC: "enospc", syscall.ENOTDIR: "enotdir", syscall.ENOTEMPTY: "enotempty",
	syscall.EPERM: "eperm", syscall.EROFS: "erofs", syscall.EXDEV: "exdev",
}

func posixReason(err error) Atom {
	if errno := syscall.Errno(0); errors.As(err, &errno) && posixNames[errno] != "" {
		return posixNames[errno]
	}
	return "eio"
}

func fileResult(value any, err error) any {
	if err != nil {
		return Error{posixReason(err)}
	}
	return Ok{value}
}

// changeFile passes the gate that stops shadow runs, and then runs operation.
func changeFile(ctx context.Context, name string, path any, operation func(string) error) any {
	Effect(ctx, "File."+name)
	if err := operation(pathText(path)); err != nil {
		return Error{posixReason(err)}
	}
	return atomOk
}

func unwrapFile(result any, action string, path any) any {
	switch result := result.(type) {
	case Error:
		panic(failure("File.Error", "reason", result.Reason, "action", action, "path", pathText(path)))
	case Ok:
		return result.Value
	}
	return result
}

// FileExists is File.exists?/1.
func FileExists(path any) bool { return is[Ok](FileStat(path)) }

// FileDir is File.dir?/1.
func FileDir(path any) bool {
	info, err := os.Stat(pathText(path))
	return err == nil && info.IsDir()
}

// FileRegular is File.regular?/1.
func FileRegular(path any) bool {
	info, err := os.Stat(pathText(path))
	return err == nil && info.Mode().IsRegular()
}

// FileRead is File.read/1.
func FileRead(path any) any {
	data, err := os.ReadFile(pathText(path))
	return fileResult(string(data), err)
}

// FileReadOrRaise is File.read!/1.
func FileReadOrRaise(path any) string { return unwrapFile(FileRead(path), "read file", path).(string) }

// FileLs is File.ls/1.
func FileLs(path any) any {
	entries, err := os.ReadDir(pathText(path))
	names := List{}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return fileResult(names, err)
}

// FileLsOrRaise is File.ls!/1.
func FileLsOrRaise(path any) List { return unwrapFile(FileLs(path), "list directory", path).(List) }

// FileStat is File.stat/1,2.
func FileStat(path any, options ...any) any {
	clock := needOptions(optional(options, 0, List{}), "time")["time"]
	info, err := os.Stat(pathText(path))
	if err != nil {
		return fileResult(nil, err)
	}
	// By reflection, because each operating system has a struct and spellings of its own.
	system := func(prefix string) any {
		field := reflect.ValueOf(info.Sys()).Elem().FieldByNameFunc(func(name string) bool { return strings.HasPrefix(name, prefix) })
		if !field.IsValid() {
			return 0
		}
		if field.Kind() == reflect.Struct {
			field = field.Field(0)
		}
		return Normalize(field.Interface())
	}
	moment := func(seconds any) any {
		t := time.Unix(int64(needInt(seconds)), 0)
		if clock == Atom("posix") {
			return seconds
		} else if clock != Atom("local") {
			t = t.UTC()
		}
		return Tuple{Tuple{t.Year(), int(t.Month()), t.Day()}, Tuple{t.Hour(), t.Minute(), t.Second()}}
	}
	kind, known := map[fs.FileMode]Atom{0: "regular", fs.ModeDir: "directory"}[info.Mode().Type()]
	if !known {
		kind = "other"
	}
	return Ok{NewStruct("File.Stat", "size", int(info.Size()), "type", kind,
		"access", []Atom{"none", "write", "read", "read_write"}[info.Mode()>>7&3],
		"atime", moment(system("Atim")), "mtime", moment(int(info.ModTime().Unix())), "ctime", moment(system("Ctim")),
		"mode", system("Mode"), "links", system("Nlink"), "major_device", system("Dev"), "minor_device", system("Rdev"),
		"inode", system("Ino"), "uid", system("Uid"), "gid", system("Gid"))}
}

// FileStatOrRaise is File.stat!/1,2.
func FileStatOrRaise(path any, options ...any) any {
	return unwrapFile(FileStat(path, options...), "read file stats", path)
}

// FileStreamOrRaise is File.stream!/1,2,3. Elixir has taken the chunk size and the modes in either order.
func FileStreamOrRaise(path any, options ...any) any {
	size, flags := needInt(EnumFind(options, 0, IsInteger)), EnumFind(options, List{}, IsList)
	chunks := NewStream(func(yield func(any) bool) {
		if unknown := Difference(flags, List{Atom("trim_bom"), Atom("read"), Atom("raw"), Atom("binary")}); len(unknown) > 0 {
			panic(NotPorted("File.stream! with " + Inspect(unknown[0])))
		}
		file, err := os.Open(pathText(path))
		unwrapFile(fileResult(nil, err), "stream", path)
		defer file.Close()
		reader := bufio.NewReader(file)
		if start, _ := reader.Peek(3); string(start) == "\uFEFF" && Member(Atom("trim_bom"), flags) {
			_, _ = reader.Discard(3)
		}
		for {
			chunk, err := readChunk(reader, size)
			if err != io.EOF {
				unwrapFile(fileResult(nil, err), "stream", path)
			}
			if chunk == "" || !yield(chunk) {
				return
			}
		}
	})
	return chunks.(Map).with(atomStruct, Module("File.Stream"), "path", pathText(path))
}

func readChunk(reader *bufio.Reader, size int) (string, error) {
	if size > 0 {
		data, err := io.ReadAll(io.LimitReader(reader, int64(size)))
		return string(data), err
	}
	line, err := reader.ReadString('\n')
	return strings.Replace(line, "\r\n", "\n", 1), err
}

var writeModes = map[Atom]int{"append": os.O_APPEND, "exclusive": os.O_EXCL, "write": 0, "binary": 0, "raw": 0, "sync": 0}

// FileWrite is File.write/2,3.
func FileWrite(ctx context.Context, path, content any, modes ...any) any {
	flags := os.O_WRONLY | os.O_CREATE
	for mode := range Iterate(optional(modes, 0, List{})) {
		name, _ := mode.(Atom)
		flag, known := writeModes[name]
		if !known {
			panic(NotPorted("File.write with " + Inspect(modes[0])))
		}
		flags |= flag
	}
	if flags&os.O_APPEND == 0 {
		flags |= os.O_TRUNC
	}
	var data string
	if attempt(func() { data = IOIodataToBinary(content) }) != nil {
		return Error{Atom("badarg")}
	}
	return changeFile(ctx, "write", path, func(name string) error {
		file, err := os.OpenFile(name, flags, 0o666)
		if err != nil {
			return err
		}
		_, err = file.WriteString(data)
		return errors.Join(err, file.Close())
	})
}

// FileWriteOrRaise is File.write!/2,3.
func FileWriteOrRaise(ctx context.Context, path, content any, modes ...any) any {
	return unwrapFile(FileWrite(ctx, path, content, modes...), "write to file", path)
}

// FileMkdir is File.mkdir/1.
func FileMkdir(ctx context.Context, path any) any {
	return changeFile(ctx, "mkdir", path, func(name string) error { return os.Mkdir(name, 0o777) })
}

// FileMkdirOrRaise is File.mkdir!/1.
func FileMkdirOrRaise(ctx context.Context, path any) any {
	return unwrapFile(FileMkdir(ctx, path), "make directory", path)
}

// FileMkdirP is File.mkdir_p/1.
func FileMkdirP(ctx context.Context, path any) any {
	return changeFile(ctx, "mkdir_p", path, func(name string) error {
		if FileRegular(name) {
			return syscall.EEXIST
		}
		return os.MkdirAll(name, 0o777)
	})
}

// FileMkdirPOrRaise is File.mkdir_p!/1.
func FileMkdirPOrRaise(ctx context.Context, path any) any {
	return unwrapFile(FileMkdirP(ctx, path), "make directory (with -p)", path)
}

// FileRm is File.rm/1.
func FileRm(ctx context.Context, path any) any {
	return renameReason(changeFile(ctx, "rm", path, syscall.Unlink), "eisdir", "eperm")
}

func renameReason(result any, system, erlang Atom) any {
	if result == (Error{system}) {
		return Error{erlang}
	}
	return result
}

// FileRmOrRaise is File.rm!/1.
func FileRmOrRaise(ctx context.Context, path any) any {
	return unwrapFile(FileRm(ctx, path), "remove file", path)
}

// FileRmdir is File.rmdir/1.
func FileRmdir(ctx context.Context, path any) any {
	return renameReason(changeFile(ctx, "rmdir", path, syscall.Rmdir), "enotempty", "eexist")
}

// FileRmdirOrRaise is File.rmdir!/1.
func FileRmdirOrRaise(ctx context.Context, path any) any {
	return unwrapFile(FileRmdir(ctx, path), "remove directory", path)
}

// FileRmRf is File.rm_rf/1.
func FileRmRf(ctx context.Context, path any) any {
	Effect(ctx, "File.rm_rf")
	found := List{}
	// A path that is not there is no error, and one that cannot be read fails below.
	_ = filepath.WalkDir(pathText(path), func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil {
			found = append(found, name)
		}
		return nil
	})
	for _, name := range slices.Backward(found) {
		if err := os.Remove(name.(string)); err != nil {
			return Tuple{atomError, posixReason(err), name}
		}
	}
	return Ok{found}
}

// FileRmRfOrRaise is File.rm_rf!/1.
func FileRmRfOrRaise(ctx context.Context, path any) any {
	result := FileRmRf(ctx, path)
	return unwrapFile(Pair(Elem(result, 0), Elem(result, 1)), "remove files and directories recursively from", path)
}

// FileLn is File.ln/2.
func FileLn(ctx context.Context, source, target any) any {
	return changeFile(ctx, "ln", source, func(name string) error { return os.Link(name, pathText(target)) })
}

// FileCp is File.cp/2.
func FileCp(ctx context.Context, source, target any) any {
	return changeFile(ctx, "cp", source, func(name string) error {
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		info, err := os.Stat(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(pathText(target), data, info.Mode()); err != nil {
			return err
		}
		return os.Chmod(pathText(target), info.Mode())
	})
}

// FileRename is File.rename/2.
func FileRename(ctx context.Context, source, target any) any {
	return changeFile(ctx, "rename", source, func(name string) error { return syscall.Rename(name, pathText(target)) })
}

func unwrapMove(result any, exception, action string, source, target any) any {
	if failed, ok := result.(Error); ok {
		message := "could not " + action + " from " + Inspect(source) + " to " + Inspect(target) + ": " + Text(failed.Reason)
		panic(failure(exception, "reason", failed.Reason, "source", source, "destination", target, "message", message))
	}
	return result
}

// FileCpOrRaise is File.cp!/2.
func FileCpOrRaise(ctx context.Context, source, target any) any {
	return unwrapMove(FileCp(ctx, source, target), "File.CopyError", "copy", source, target)
}

// FileRenameOrRaise is File.rename!/2.
func FileRenameOrRaise(ctx context.Context, source, target any) any {
	return unwrapMove(FileRename(ctx, source, target), "File.RenameError", "rename", source, target)
}
