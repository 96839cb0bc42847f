package main

import (
	"bytes"
	"fmt"
	"os"

	"nmroll/internal/localfile"
	"nmroll/internal/node"
	"nmroll/internal/sparkconf"
	"nmroll/internal/sparkprofile"
	"nmroll/internal/view"
)

func writeFragment(path string, fragment sparkprofile.Fragment, asJSON bool) error {
	file, err := localfile.Read(path, sparkconf.MaxFileSize)
	if err != nil {
		return fmt.Errorf("--write: %w", err)
	}
	patched, notes, err := fragment.Patch(file.Data)
	if err == nil && !bytes.Equal(patched, file.Data) {
		err = file.Replace(patched)
	}
	if err != nil {
		return fmt.Errorf("%s is unchanged: %w", path, err)
	}
	write := view.Written
	if asJSON {
		write = view.WrittenJSON
	}
	complainOfReport(write(os.Stdout, node.LocalEdit(file.Path, file.Data, patched), notes))
	return nil
}
