package calls

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"runtime"
	"testing"
)

// Replaces each message of a JSON file with what decoding and encoding it gives.
func TestRecode(t *testing.T) {
	var texts []string
	if err := json.Unmarshal(must(os.ReadFile(os.Getenv("INPUTS"))), &texts); err != nil {
		t.Fatal(err)
	}
	for i, text := range texts {
		message, err := decode(must(hex.DecodeString(text)), &application)
		items, isList := message.([]any)
		if _, isCrash := err.(runtime.Error); isCrash {
			texts[i] = "crashed: " + err.Error()
		} else if err != nil {
			texts[i] = "refused"
		} else if isList {
			texts[i] = hex.EncodeToString(encode(items, &application)[headerBytes:])
		}
	}
	if err := os.WriteFile(os.Getenv("INPUTS"), must(json.Marshal(texts)), 0o600); err != nil {
		t.Fatal(err)
	}
}
