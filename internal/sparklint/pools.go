package sparklint

import (
	"slices"
	"strings"

	"nmroll/internal/sparkconf"
)

var poolFields = []string{"schedulingMode", "weight", "minShare"}

func (r *Report) checkPools(data []byte, release string) {
	root, fault := readXML(data, sparkconf.Conf{Release: release}.AtLeast("3.5.0"))
	switch {
	case fault != nil:
		r.fault("xml", "", fault.Line, wontStart+"%s; mend the XML", fault.Msg)
	case root.has("queue") && !root.has("pool"):
		r.fault("not_pools", "", root.line, "this is YARN's file of queues, in which Spark finds no pool; `nmroll spark conf --pools` prints one of Spark's")
	case root.name != "allocations" && !root.has("pool"):
		r.fault("not_pools", "", root.line, "Spark finds no pool here; write <pool> elements in <allocations>")
	case root.name != "allocations":
		r.checkPool(root, map[string]int{})
	default:
		r.checkEachPool(root, map[string]int{})
	}
}

func (r *Report) checkEachPool(parent *element, lines map[string]int) {
	for _, child := range parent.children {
		r.checkPool(child, lines)
	}
}

// checkPool takes an element that stands where a pool should. lines has the pools so far, by name.
func (r *Report) checkPool(pool *element, lines map[string]int) {
	name := pool.attributes["name"]
	switch {
	case pool.name != "pool" && pool.has("pool"):
		r.fault("pool_element", name, pool.line, "Spark passes over <%s>, and takes the pools in it; put them straight in a root <allocations>", pool.name)
		r.checkEachPool(pool, lines)
		return
	case pool.name != "pool":
		r.fault("pool_element", name, pool.line, "Spark ignores <%s>, and knows only <pool> here; rename or remove it", pool.name)
		return
	case name == "":
		r.fault("pool_name", name, pool.line, `no job can choose a pool without a name; write <pool name="NAME">`)
	case name != strings.TrimSpace(name):
		r.fault("pool_name", name, pool.line, "Spark keeps the spaces around this name, so jobs miss the pool; remove them")
	case lines[name] != 0:
		r.fault("pool_name", name, pool.line, "Spark takes this pool in place of the one on line %d; rename or remove one", lines[name])
	}
	lines[name] = pool.line
	for _, field := range poolFields {
		if _, given := pool.attributes[field]; given {
			r.fault("pool_element", name, pool.line, "Spark ignores %s as an attribute; write it as <%[1]s> inside the pool", field)
		}
	}
	seen := map[string]bool{}
	for _, field := range pool.children {
		switch {
		case field.name == "pool":
			r.fault("pool_element", field.attributes["name"], field.line, "pools do not nest, so Spark sets this one beside its parent; move it out")
			r.checkPool(field, lines)
		case !slices.Contains(poolFields, field.name):
			r.fault("pool_element", name, field.line, "Spark ignores <%s>; a pool has only %s", field.name, strings.Join(poolFields, ", "))
		case seen[field.name]:
			r.fault("pool_element", name, field.line, "Spark joins the text of every <%s> in a pool into one value; keep one", field.name)
		default:
			if hint := badPoolValue(field.name, string(field.text)); hint != "" {
				r.fault("pool_value", name, field.line, "%s", hint)
			}
		}
		seen[field.name] = true
	}
}

func badPoolValue(field, text string) string {
	number, err := sparkconf.ParseInt(text, 32)
	switch mode := strings.ToUpper(strings.Trim(text, " \t\r\n")); {
	case field == "schedulingMode":
		return when(mode != "FIFO" && mode != "FAIR", "Spark warns of this schedulingMode, and takes FIFO; write FIFO or FAIR")
	case field == "weight" && err != nil:
		return "Spark warns of this weight, and takes 1; write a whole number"
	case field == "weight":
		return when(number < 1, "Spark divides by the weight, so this one upsets every pool's share; write 1 or more")
	case err != nil:
		return "Spark warns of this minShare, and takes 0; write a whole number of cores, not a percentage"
	}
	return when(number < 0, "a minShare below 0 reserves nothing; write a number of cores")
}
