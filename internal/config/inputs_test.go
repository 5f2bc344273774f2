package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/ingest"
	"github.com/tokgate/tokgate/internal/config"
)

func rulesOf(t *testing.T, folder, text string) ([]ingest.Rule, error) {
	t.Helper()
	path := filepath.Join(folder, "tokgate.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	return file.Rules()
}

func TestInputsGiveLabelsAndMappingsByPath(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{"a-vllm.csv": "n,first\n1,2\n", "b-tgi.csv": "n,first\n1,2\n", "m.yaml": "fields: {first: ttft_ms s}"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rules, err := rulesOf(t, folder, `inputs:
  - path: "*-{engine}.csv"
    labels: {engine_version: 0.10}
    mapping: m.yaml
  - path: "b-*"
    mapping:
      fields: {first: ttft_ms ms}
`)
	if err != nil {
		t.Fatal(err)
	}
	sides, err := (&ingest.Loader{Rules: rules}).Sides([]string{filepath.Join(folder, "a-vllm.csv"), filepath.Join(folder, "b-tgi.csv")})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []struct {
		labels string
		ttft   float64
	}{{"engine=vllm, engine_version=0.10", 2000}, {"engine=tgi, engine_version=0.10", 2}} {
		if point := sides[0].Points[i]; point.Labels.String() != want.labels || point.Values("ttft_ms.mean")[0] != want.ttft {
			t.Errorf("got %v, want %v", point, want)
		}
	}
}

func TestMistakesInInputsHaveALine(t *testing.T) {
	for text, want := range map[string]string{
		"inputs:\n  - path: '{a b}'":                    "tokgate.yaml:2: in the pattern",
		"inputs:\n  - pattern: x":                       `line 2: unknown key "pattern"`,
		"inputs:\n  - mapping:\n      fields: {a: foo}": `line 3: a: unknown metric "foo"`,
	} {
		if _, err := rulesOf(t, t.TempDir(), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
