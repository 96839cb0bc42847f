package checks

import (
	"context"

	"nmroll/internal/cache"
	"nmroll/internal/node"
)

// routine is what the last look at a node asked, and of whom.
type routine struct {
	node.Routine
	Access node.Access
	Dialed []string
	NodeID string
}

// byRoutine looks at the node, and has all that the last such look asked come in one answer.
func (s *Session) byRoutine(ctx context.Context, kind string, look func(context.Context) (*Observation, error)) (*Observation, error) {
	ssh := s.spec.SSH
	entry := cache.Open(kind+"-1", s.spec.Host, ssh.User, ssh.Port, ssh.Jump, s.spec.Node)
	var last routine
	if !entry.Load(&last) || last.Access.Sudo && !s.Sudo && !s.maySudo() {
		last = routine{}
	}
	s.Conn.Expect(ctx, last.Dialed)
	if err := s.begin(ctx, last); err != nil {
		s.Conn.Dialed()
		entry.Remove() // it may ask for a path that hangs, and that nothing names any more
		return &Observation{}, err
	}
	s.lastNodeID = last.NodeID
	o, err := look(ctx)
	s.lastNodeID = ""
	if next := (routine{s.End(), s.Access, s.Conn.Dialed(), o.info.ID}); err == nil && o.Running() {
		entry.Store(next)
	}
	return o, err
}

// begin takes the routine's privilege, and gives it up again if the node no longer calls for that.
func (s *Session) begin(ctx context.Context, last routine) error {
	given := s.Access
	s.Sudo, s.Root = s.Sudo || last.Access.Sudo, last.Access.Root
	err := s.Begin(ctx, last.Routine)
	if machine, told := s.Foreseen(); err == nil && told && s.Root == (machine.UID == 0) && (s.Sudo == given.Sudo || needsSudo(machine, s.spec.Node)) {
		return nil
	}
	if s.Access = given; ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return s.Begin(ctx, node.Routine{Jars: last.Jars})
}
