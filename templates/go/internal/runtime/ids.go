package runtime

// Ids for jobs. Servers take only UUIDv7, and may run a queue in the order of its ids.

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"sync"
	"time"

	"app/internal/ex"
)

var lastID struct {
	sync.Mutex
	time int64 // in 4096ths of a millisecond
}

// newID is later than every other that this process has made.
func newID() string {
	now := time.Now()
	lastID.Lock()
	defer lastID.Unlock()
	lastID.time = max(lastID.time+1, now.UnixMilli()*4096+int64(now.Nanosecond()%1e6)*4096/1e6)
	rest := make([]byte, 10)
	binary.BigEndian.PutUint16(rest, uint16(lastID.time%4096))
	rand.Read(rest[2:])
	return uuid(lastID.time/4096, rest)
}

// derivedID is the same in every process, so that one can look for what another may have sent.
func derivedID(parts ...any) string { return derivedIDAt(time.Unix(0, 0), parts...) }

func derivedIDAt(moment time.Time, parts ...any) string {
	digest := sha256.Sum256(encode(ex.List(parts)))
	return uuid(moment.Unix()*1000, digest[6:16])
}

func uuid(milliseconds int64, rest []byte) string {
	id := append(binary.BigEndian.AppendUint64(nil, uint64(milliseconds))[2:], rest...)
	id[6], id[8] = id[6]&0x0f|0x70, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
