// Package cache keeps what saves the next run some time, in the operator's cache folder.
// Any of it may be torn, missing or unwritable, which costs that time and is no error.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// Entry is one value.
type Entry struct {
	// file is empty where the operator has no cache folder.
	file   string
	stored []byte
}

// Open finds the entry for the key. A kind ends in the version of its format.
func Open(kind string, key ...any) Entry {
	folder, err := os.UserCacheDir()
	if err != nil {
		return Entry{}
	}
	file := filepath.Join(folder, "nmroll", kind, fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendln(nil, key...))))
	stored, _ := os.ReadFile(file)
	return Entry{file, stored}
}

// Load reports whether there was a whole value.
func (e Entry) Load(value any) bool { return json.Unmarshal(e.stored, value) == nil }

// Store writes the value, unless the entry had it already.
func (e Entry) Store(value any) {
	data, err := json.Marshal(value)
	if err == nil && e.file != "" && !bytes.Equal(data, e.stored) && os.MkdirAll(filepath.Dir(e.file), 0o700) == nil {
		_ = os.WriteFile(e.file, data, 0o600)
	}
}

// Remove forgets the value.
func (e Entry) Remove() { _ = os.Remove(e.file) }
