//go:build !linux && !darwin

package localfile

import "os"

// keepOwner leaves it to the folder, from which a new file on Windows takes its rights.
func keepOwner(File, *os.File) error { return nil }

func checkLinks(_, _ string) error { return nil }
