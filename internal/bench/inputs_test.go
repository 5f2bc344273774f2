//go:build linux && (amd64 || arm64)

package main

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/tokgate/tokgate/ingest"
)

func TestVariedSamplesAreStillResults(t *testing.T) {
	m := &maker{Rand: rand.New(rand.NewPCG(1, 0)), folder: t.TempDir()}
	t.Chdir("../..")
	m.copySamples(5)
	paths, _ := filepath.Glob(filepath.Join(m.folder, "samples", "*", "*"))
	if m.err != nil || len(paths) == 0 {
		t.Fatalf("%d samples: %v", len(paths), m.err)
	}
	if _, err := new(ingest.Loader).Files(paths...); err != nil {
		t.Error(err)
	}
}
