package rollout

import (
	"slices"

	"nmroll/internal/intern"
	"nmroll/inventory"
)

// shrink leaves a node only what is its own, since a run keeps every node to its end.
func (f *Fleet) shrink(n *Node) {
	spec := n.spec
	n.spec = inventory.Spec{} // the inventory's, and shared already
	f.parts.Share(&n.Findings, &n.Notes, &n.Vitals, &n.Snippets, &n.seen)
	if n.spec = spec; n.Step == nil {
		return
	}
	s := n.Step
	s.transaction.Changes = slices.Clone(s.transaction.Changes)
	for i, c := range s.transaction.Changes {
		s.texts = append(s.texts, [2]*intern.Text{f.texts.Of("before "+c.Path, c.Before), f.texts.Of("after "+c.Path, c.After)})
		s.transaction.Changes[i].Before, s.transaction.Changes[i].After = nil, nil
	}
	f.parts.Share(&s.Cost, &s.transaction, &s.process, &s.kind)
}
