package hadoop

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sync"

	"nmroll/internal/envpatch"
)

// keptRuns covers the passes over a few kinds of node.
const keptRuns = 64

// pastRun is an evaluation, and all that it depended on.
type pastRun struct {
	program, output string
	status          uint8
	goesOn          bool
	environ         map[string]string
	// asked repeats each question to the disk, in order, and reports whether the answer is the same.
	asked  []func(envpatch.Sandbox) bool
	result envpatch.Result
	err    error
}

// pastRuns are in the order of their last use, latest first. Most nodes of a fleet have the same env files.
var pastRuns struct {
	sync.Mutex
	all []*pastRun
}

// run is sandbox.Run. Where it reuses a result, the disk is still asked all that an evaluation would ask, and no more.
func run(sandbox envpatch.Sandbox, program string, environ map[string]string) (envpatch.Result, error) {
	past := func() *pastRun {
		pastRuns.Lock()
		all := pastRuns.all
		pastRuns.Unlock()
		if at := slices.IndexFunc(all, func(r *pastRun) bool { return r.holds(sandbox, program, environ) }); at >= 0 {
			return all[at]
		}
		return nil
	}
	r := past()
	if r == nil {
		r = &pastRun{program: program, output: sandbox.Output, status: sandbox.Status, goesOn: sandbox.GoesOn, environ: maps.Clone(environ)}
		r.result, r.err = r.overhear(sandbox).Run(program, environ)
		// Nodes that miss together would otherwise push out every other run with their copies.
		r = cmp.Or(past(), r)
	}
	pastRuns.Lock()
	defer pastRuns.Unlock()
	others := slices.DeleteFunc(slices.Clone(pastRuns.all), func(other *pastRun) bool { return other == r })
	pastRuns.all = slices.Insert(others[:min(len(others), keptRuns-1)], 0, r)
	return r.outcome()
}

func (r *pastRun) outcome() (envpatch.Result, error) {
	result := r.result
	result.Variables, result.Exported, result.Sourced = maps.Clone(result.Variables), maps.Clone(result.Exported), slices.Clone(result.Sourced)
	return result, r.err
}

func (r *pastRun) holds(sandbox envpatch.Sandbox, program string, environ map[string]string) bool {
	return r.program == program && r.output == sandbox.Output && r.status == sandbox.Status && r.goesOn == sandbox.GoesOn && maps.Equal(r.environ, environ) &&
		!slices.ContainsFunc(r.asked, func(same func(envpatch.Sandbox) bool) bool { return !same(sandbox) })
}

func (r *pastRun) overhear(sandbox envpatch.Sandbox) envpatch.Sandbox {
	r.asked = append(r.asked, sameMeans(sandbox.Peek != nil, sandbox.List != nil))
	heard := sandbox
	heard.Disk = func(path string) envpatch.File {
		file := sandbox.Disk(path)
		r.asked = append(r.asked, func(s envpatch.Sandbox) bool { return sameFile(s.Disk(path), file) })
		return file
	}
	if sandbox.Peek != nil {
		heard.Peek = func(path string) envpatch.File {
			file := sandbox.Peek(path)
			r.asked = append(r.asked, func(s envpatch.Sandbox) bool { return sameFile(s.Peek(path), file) })
			return file
		}
	}
	if sandbox.List != nil {
		heard.List = func(dir string) []string {
			names := sandbox.List(dir)
			r.asked = append(r.asked, func(s envpatch.Sandbox) bool {
				now := s.List(dir)
				return slices.Equal(now, names) && (now == nil) == (names == nil)
			})
			return names
		}
	}
	return heard
}

func sameMeans(peeks, lists bool) func(envpatch.Sandbox) bool {
	return func(s envpatch.Sandbox) bool { return peeks == (s.Peek != nil) && lists == (s.List != nil) }
}

func sameFile(a, b envpatch.File) bool {
	return a.Exists == b.Exists && a.IsDir == b.IsDir && bytes.Equal(a.Data, b.Data)
}
