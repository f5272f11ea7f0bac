package ex

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash"
)

func hashNamed(algorithm any) func() hash.Hash {
	name, _ := algorithm.(Atom)
	found := map[Atom]func() hash.Hash{
		"md5": md5.New, "sha": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}[name]
	if found == nil {
		panic(NotPorted("the hash " + Inspect(algorithm)))
	}
	return found
}

func digest(hasher hash.Hash, data any) string {
	hasher.Write([]byte(IOIodataToBinary(data)))
	return string(hasher.Sum(nil))
}

// CryptoHash is :crypto.hash/2.
func CryptoHash(algorithm, data any) string { return digest(hashNamed(algorithm)(), data) }

// CryptoMac is :crypto.mac/4.
func CryptoMac(kind, algorithm, secret, data any) string {
	if kind != Atom("hmac") {
		panic(NotPorted(":crypto.mac with " + Inspect(kind)))
	}
	return digest(hmac.New(hashNamed(algorithm), []byte(IOIodataToBinary(secret))), data)
}

// CryptoStrongRandBytes is :crypto.strong_rand_bytes/1.
func CryptoStrongRandBytes(count any) string {
	data := []byte(BinaryCopy("\x00", count))
	rand.Read(data)
	return string(data)
}

// ErlangMd5 is :erlang.md5/1.
func ErlangMd5(data any) string { return digest(md5.New(), data) }
