package remote

import (
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"strings"
	"sync/atomic"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
)

// hostIndex finds the ordinary lines of known_hosts, where the library would read every line for every login.
// It only ever says yes to a key: a refusal, and whatever has a pattern or a marker, is the library's to judge.
type hostIndex struct {
	shelves     map[string]*shelf // by key type
	revoked     map[string]bool
	authorities bool
}

// shelf has the keys of one type, each in its wire form.
type shelf struct {
	plain  map[string]string
	hashed []*hashedLine
	// patterned says that a line of this type is in neither.
	patterned bool
	// latest is the hashed line that was last found. Hosts tend to be dialled in the order in which they were recorded.
	latest atomic.Int64
	found  memo[string, string]
}

type hashedLine struct {
	salt, sum [sha1.Size]byte
	key       string
	// taken says that its name has been found, so that it is no other's. Each line has a salt of its own, and there is no quicker way to rule one out.
	taken atomic.Bool
}

func (x *hostIndex) add(text []byte) {
	if x.shelves == nil {
		x.shelves, x.revoked = map[string]*shelf{}, map[string]bool{}
	}
	for line := range bytes.Lines(text) {
		words := strings.Fields(string(line))
		if len(words) < 3 || words[0][0] == '#' {
			continue
		}
		if words[0][0] == '@' {
			x.authorities = x.authorities || words[0] != "@revoked"
			if key := parseKey(words[min(3, len(words)-1)]); key != nil && words[0] == "@revoked" {
				if certificate, is := key.(*ssh.Certificate); is {
					key = certificate.Key
				}
				x.revoked[string(key.Marshal())] = true
			}
		} else if key := parseKey(words[2]); key != nil {
			if x.shelves[key.Type()] == nil {
				x.shelves[key.Type()] = &shelf{plain: map[string]string{}}
			}
			x.shelves[key.Type()].add(words[0], string(key.Marshal()))
		}
	}
}

func parseKey(word string) ssh.PublicKey {
	data, _ := base64.StdEncoding.DecodeString(word)
	key, _ := ssh.ParsePublicKey(data)
	return key
}

func (s *shelf) add(names, key string) {
	if rest, hashed := strings.CutPrefix(names, "|1|"); hashed {
		first, second, _ := strings.Cut(rest, "|")
		salt, _ := base64.StdEncoding.DecodeString(first)
		if sum, _ := base64.StdEncoding.DecodeString(second); len(salt) == sha1.Size && len(sum) == sha1.Size {
			s.hashed = append(s.hashed, &hashedLine{salt: [sha1.Size]byte(salt), sum: [sha1.Size]byte(sum), key: key})
			return
		}
	}
	if strings.ContainsAny(names, "*?!|") {
		s.patterned = true
		return
	}
	for name := range strings.SplitSeq(names, ",") {
		s.plain[strings.Clone(knownhosts.Normalize(name))] = key
	}
}

// find returns one key of this type for host:port, or "". sure is false where only the library can tell.
func (x *hostIndex) find(address, keyType string) (key string, sure bool) {
	s, name := x.shelves[keyType], knownhosts.Normalize(address)
	if s == nil {
		return "", true
	}
	if key = s.plain[name]; key == "" && len(s.hashed) > 0 {
		key = s.found.get(name, func() string { return s.search(name) })
	}
	return key, key != "" || !s.patterned
}

func (x *hostIndex) vouches(address string, key ssh.PublicKey) bool {
	_, certified := key.(*ssh.Certificate)
	onFile, _ := x.find(address, key.Type())
	return !certified && onFile == string(key.Marshal()) && !x.revoked[onFile]
}

// search goes outwards from the latest find.
func (s *shelf) search(name string) string {
	count, start := len(s.hashed), int(s.latest.Load())
	scratch := append(make([]byte, sha1.BlockSize), name...)
	for step := range count {
		at := (start + step/2) % count
		if step%2 == 1 {
			at = (start + count - 1 - step/2) % count
		}
		if line := s.hashed[at]; !line.taken.Load() && line.fits(scratch) {
			line.taken.Store(true)
			s.latest.Store(int64(at))
			return line.key
		}
	}
	return ""
}

// fits is HMAC-SHA1 of the name that follows a block of scratch space. crypto/hmac would allocate for each line.
func (l *hashedLine) fits(inner []byte) bool {
	var outer [sha1.BlockSize + sha1.Size]byte
	copy(outer[:], l.salt[:])
	for i, b := range outer[:sha1.BlockSize] {
		inner[i], outer[i] = b^0x36, b^0x5c
	}
	*(*[sha1.Size]byte)(outer[sha1.BlockSize:]) = sha1.Sum(inner)
	return sha1.Sum(outer[:]) == l.sum
}
