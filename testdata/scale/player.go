//go:build linux

package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// patience is how long the rest of a request may take to arrive.
const patience = 20 * time.Second

// player answers for a fleet from a tape.
type player struct {
	tape   *tape
	server *server
	hosts  []string
	nodes  map[string]*replica
}

// replica is one node's place on the tape.
type replica struct {
	host, bootID, modelBootID string

	mu sync.Mutex
	// asked counts each request, by its first answer.
	asked map[*answer]int
	// own has the node's word for each of the model's: name, boot id, and the tokens that outlive a request.
	own map[string]string
}

func newPlayer(t *tape, hosts []string, s *server) *player {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := &player{tape: &tape{answers: maps.Clone(t.answers)}, server: s, hosts: hosts, nodes: map[string]*replica{}}
	for i, host := range hosts {
		bootID := fmt.Sprintf("b007%04x", i)
		p.nodes[host] = &replica{host: host, bootID: bootID, modelBootID: s.bootID, asked: map[*answer]int{}, own: map[string]string{modelName: host, s.bootID: bootID}}
	}
	return p
}

func (p *player) play(c call) {
	if c.kind == "subsystem" {
		p.server.swallow(c)
		return
	}
	buffer := make([]byte, 16<<10)
	for first := true; ; first = false {
		request := c.heading(first)
		heading := len(request)
		var a *answer
		if first && c.kind == "exec" {
			a = p.nodes[c.host].answer(p.tape, request)
		}
		for a == nil {
			stopWaiting := func() bool { return false }
			if partial := request; len(partial) > heading {
				stopWaiting = time.AfterFunc(patience, func() { p.unrecorded(c, partial) }).Stop
			}
			n, err := c.Read(buffer)
			if pending := stopWaiting(); err != nil && pending {
				p.unrecorded(c, request)
			} else if err != nil {
				return
			}
			request = append(request, buffer[:n]...)
			a = p.nodes[c.host].answer(p.tape, request)
		}
		if c.kind == "forward" && listsNodes.Match(request[heading:]) {
			a.stdout = p.roster(a.stdout, c.host)
		}
		_, _ = c.Write(a.stdout)
		_, _ = c.Stderr().Write(a.stderr)
		if a.ends {
			c.exit(a.exit)
			return
		}
	}
}

// unrecorded shows where a request parts from the nearest one on the tape.
func (p *player) unrecorded(c call, request []byte) {
	got, _ := p.nodes[c.host].asModel(request)
	var nearest string
	var longest int
	for key := range p.tape.answers {
		same := 0
		for same < min(len(key), len(got)) && key[same] == got[same] {
			same++
		}
		if same >= longest {
			nearest, longest = key, same
		}
	}
	from := max(0, longest-100)
	scope.Fatalf("%s got a request that the model never did:\n%.300q\nThe nearest has:\n%.300q", c.host, got[from:], nearest[from:])
}

// asModel is the request as the model would have got it.
func (r *replica) asModel(request []byte) (key string, tokens []string) {
	return withoutTokens(replace(replace(request, r.host, modelName), r.bootID, r.modelBootID))
}

// answer is nil unless the request is whole, and on the tape. One that is made more often than it was gets its last answer again.
func (r *replica) answer(t *tape, request []byte) *answer {
	key, tokens := r.asModel(request)
	r.mu.Lock()
	defer r.mu.Unlock()
	all := t.answers[key]
	if all == nil {
		return nil
	}
	a := *all[min(r.asked[all[0]], len(all)-1)]
	r.asked[all[0]]++
	// A routine look's answer is packed, and its status and mark follow.
	var inner []byte
	rest := bytes.NewReader(a.stdout)
	if packed, err := gzip.NewReader(rest); err == nil {
		packed.Multistream(false)
		inner = must(io.ReadAll(packed))
		a.stdout = must(io.ReadAll(rest))
	}
	translate := func(models, own string) {
		inner, a.stdout, a.stderr = replace(inner, models, own), replace(a.stdout, models, own), replace(a.stderr, models, own)
	}
	for i, token := range tokens {
		if len(token) == markLength {
			translate(a.tokens[i], token)
		} else if token != a.tokens[i] {
			r.own[a.tokens[i]] = token
		}
	}
	for models, own := range r.own {
		translate(models, own)
	}
	if inner != nil {
		a.stdout = append(pack(inner), a.stdout...)
	}
	return &a
}

func pack(text []byte) []byte {
	var packed bytes.Buffer
	packer := must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
	must(packer.Write(text))
	check(packer.Close())
	return packed.Bytes()
}

func replace(text []byte, from, to string) []byte {
	if !bytes.Contains(text, []byte(from)) {
		return text
	}
	return bytes.ReplaceAll(text, []byte(from), []byte(to))
}

var listsNodes = regexp.MustCompile(`^GET /ws/v1/cluster/nodes[ ?]`)

// roster turns the ResourceManager's list of one node into that of the fleet.
func (p *player) roster(recorded []byte, host string) []byte {
	response := must(http.ReadResponse(bufio.NewReader(bytes.NewReader(recorded)), nil)) //nolint:bodyclose // it is in memory
	var list struct {
		Nodes struct{ Node []json.RawMessage }
	}
	check(json.NewDecoder(response.Body).Decode(&list))
	rows := slices.Clone(p.hosts)
	for i, other := range rows {
		rows[i] = strings.ReplaceAll(string(list.Nodes.Node[0]), host, other)
	}
	body := `{"nodes":{"node":[` + strings.Join(rows, ",") + `]}}`
	return fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}
