package ex

import (
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
)

// SystemGetEnv is System.get_env/1,2.
func SystemGetEnv(name any, fallback ...any) any {
	if value, ok := os.LookupEnv(needText(name)); ok {
		return value
	}
	return optional(fallback, 0, nil)
}

// SystemFetchEnv is System.fetch_env/1.
func SystemFetchEnv(name any) any { return okOrError(SystemGetEnv(name, Missing)) }

// SystemFetchEnvOrRaise is System.fetch_env!/1.
func SystemFetchEnvOrRaise(name any) string {
	value, ok := SystemGetEnv(name).(string)
	if !ok {
		panic(failure("System.EnvError", "env", name,
			"message", "could not fetch environment variable "+Inspect(name)+" because it is not set"))
	}
	return value
}

// SystemTmpDirOrRaise is System.tmp_dir/0 and System.tmp_dir!/0.
func SystemTmpDirOrRaise() any { return filepath.Clean(os.TempDir()) }

var lastUniqueInteger atomic.Int64

// SystemUniqueInteger is System.unique_integer/0,1. It is positive and increasing, which satisfies every modifier.
func SystemUniqueInteger(...any) int { return int(lastUniqueInteger.Add(1)) }

// SystemSchedulersOnline is System.schedulers_online/0.
func SystemSchedulersOnline() int { return runtime.NumCPU() }
