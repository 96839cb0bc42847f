package inventory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var groupName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

// A setting is a key's value, and where it was written.
type setting struct {
	value any
	line  int
	apply func(*Spec)
	// service names the item of a shuffle list that it stands in, if it does.
	service string
}

// A layer is the settings of the top level, of one group or of one host entry, by name.
type layer map[string]setting

// A scope is a place where keys can stand.
type scope struct {
	layer layer
	own   map[string]func(entry) // the keys of this place alone, beside nodeKeys
	known []string               // all of its keys, in order
}

// A reader walks one file, and goes on past each mistake so as to report them all.
type reader struct {
	problems
	nodeKeys map[string]key[Spec]
	fleet    *fleet
	result   *Inventory
}

func newReader(path, dir string) *reader {
	return &reader{
		problems: problems{path: path},
		nodeKeys: nodeKeys(dir),
		fleet:    &fleet{top: layer{}},
		result:   &Inventory{Path: path, Rollout: defaultRollout()},
	}
}

func (r *reader) inventory(root element) (*Inventory, error) {
	var clients []element
	own := map[string]func(entry){
		"hosts":   func(e entry) { r.hosts(e.value, nil) },
		"groups":  r.groups,
		"clients": func(e entry) { clients = e.value.items() },
	}
	for name, key := range runKeys() {
		own[name] = setter(r, name, key, r.result)
	}
	r.mapping(entry{"the inventory", root.Line, root}, "", r.scope(r.fleet.top, own))
	r.result.Nodes = r.fleet.specs(&r.problems)
	if r.fleet.settleRMEntries(&r.problems) {
		r.result.unlisted = r.fleet
	}
	r.result.Clients = r.clients(clients)
	if len(r.fleet.listings) == 0 && r.none() {
		r.check(root.Line, "hosts", errors.New("there are none; list the NodeManagers' hosts"))
	}
	if !r.none() {
		return nil, r.err()
	}
	return r.result, nil
}

// setter reads a key that no layer overrides.
func setter[T any](r *reader, name string, key key[T], target *T) func(entry) {
	return func(e entry) {
		value, err := key.read(e.value)
		r.check(e.line, name, err)
		key.set(target, value)
	}
}

func (r *reader) scope(settings layer, own map[string]func(entry)) scope {
	s := scope{layer: settings, own: own}
	for name := range own {
		s.known = append(s.known, name)
	}
	for name := range r.nodeKeys {
		s.known = append(s.known, name)
	}
	return s
}

// entries lists the keys under parent, each once.
func (r *reader) entries(parent entry) (entries []entry) {
	if !parent.value.isMapping() {
		if !parent.value.isEmpty() {
			r.check(parent.line, parent.key, errors.New("must hold keys, each written as key: value"))
		}
		return nil
	}
	lines := map[string]int{}
	for _, e := range parent.value.entries() {
		if line, repeated := lines[e.key]; repeated {
			r.add(e.line, fmt.Sprintf("%.80q is already set on line %d; keep one", e.key, line))
			continue
		}
		entries, lines[e.key] = append(entries, e), e.line
	}
	return entries
}

// mapping reads the keys under parent, whose full names start with prefix.
func (r *reader) mapping(parent entry, prefix string, s scope) {
	for _, e := range r.entries(parent) {
		if strings.Contains(e.key, ".") {
			r.add(e.line, unknownKey(prefix, e.key, s.known))
			continue
		}
		r.key(e, prefix, s)
	}
}

func (r *reader) key(e entry, prefix string, s scope) {
	name := prefix + e.key
	isSetting := slices.Contains(s.known, name)
	isSection := slices.ContainsFunc(s.known, func(known string) bool { return strings.HasPrefix(known, name+".") })
	switch {
	case s.own[name] != nil:
		s.own[name](e)
	case isSection && (!isSetting || e.value.isMapping() && len(e.value.Content) > 0):
		r.section(entry{name, e.line, e.value}, s)
	case isSetting:
		r.setting(entry{name, e.line, e.value}, s.layer)
	default:
		r.add(e.line, unknownKey(prefix, e.key, s.known))
	}
}

func (r *reader) section(e entry, s scope) {
	if services, ok := e.value.mappings(); ok && e.key == "shuffle" && !e.value.isMapping() && len(services) > 0 {
		r.services(services, s)
		return
	}
	if e.key == "recovery" {
		r.setting(entry{e.key, e.line, typed("true")}, s.layer) // to give its folder or port is to want it
	}
	r.mapping(e, e.key+".", s)
}

func (r *reader) setting(e entry, settings layer) {
	key := r.nodeKeys[e.key]
	if value, err := key.read(e.value); r.check(e.line, e.key, err) {
		settings[settingName(e.key)] = setting{value: value, line: e.line, apply: func(spec *Spec) { key.set(spec, value) }}
	}
}

func (r *reader) groups(parent entry) {
	for _, e := range r.entries(parent) {
		if !groupName.MatchString(e.key) {
			r.check(e.line, "groups", isNot(e.key, "a group name: letters, digits, dots, _ and -"))
		}
		g := &group{name: e.key, layer: layer{}}
		listed := false
		own := map[string]func(entry){"hosts": func(e entry) { listed = true; r.hosts(e.value, g) }}
		e.key = fmt.Sprintf("group %.80q", e.key)
		r.mapping(e, "", r.scope(g.layer, own))
		if !listed {
			r.check(e.line, e.key, errors.New("needs a hosts key"))
		}
	}
}

// hosts reads a list of names and host entries. g is nil at the top level.
func (r *reader) hosts(list element, g *group) {
	for _, item := range list.items() {
		if item.isMapping() {
			r.hostEntry(item, g)
		} else {
			r.enrol(item, g, nil)
		}
	}
}

func (r *reader) hostEntry(item element, g *group) {
	settings, fromRM := layer{}, &rmEntry{line: item.Line, match: everyHost}
	var named, asks, matches bool
	r.mapping(entry{"hosts", item.Line, item}, "", r.scope(settings, map[string]func(entry){
		"host":  func(e entry) { named = true; r.enrol(e.value, g, settings) },
		"from":  func(e entry) { asks = true; r.word(e, parseSource) },
		"match": func(e entry) { matches, fromRM.match = true, r.word(e, parseMatch) },
	}))
	switch {
	case named && (asks || matches):
		r.check(item.Line, "hosts", errors.New("an entry with host takes neither from nor match; make it two entries"))
	case asks:
		r.fleet.listings = append(r.fleet.listings, listing{group: g, settings: settings, fromRM: fromRM})
	case !named:
		r.check(item.Line, "hosts", errors.New("an entry with keys needs host: NAME, or from: rm"))
	}
}

func (r *reader) word(e entry, parse func(string) (string, error)) string {
	word, err := scalar(parse)(e.value)
	r.check(e.line, e.key, err)
	return word
}

func (r *reader) enrol(name element, g *group, settings layer) {
	pattern, err := name.text()
	if err == nil {
		err = r.fleet.add(pattern, g, settings)
	}
	r.check(name.Line, "hosts", err)
}
