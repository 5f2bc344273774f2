package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func runConvert(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = run(t.Context(), append([]string{"convert"}, args...), strings.NewReader(stdin), &out, &errs)
	return status, out.String(), errs.String()
}

func TestConvertLabelsAndFiltersStandardInput(t *testing.T) {
	status, stdout, stderr := runConvert(t, "users,tok/s\n1,10\n32,200\n", "-", "--label", "GPUs=4", "--filter", "concurrency>8", "--format", "csv")
	if lines := strings.Split(stdout, "\n"); status != exitPassed || len(lines) != 3 || !strings.HasPrefix(lines[1], "4,32,") {
		t.Errorf("status %d:\n%s%s", status, stdout, stderr)
	}
}

func TestConvertLeavesItsOutputAloneOnBadInput(t *testing.T) {
	output := filepath.Join(t.TempDir(), "out.json")
	if err := os.WriteFile(output, []byte("earlier"), 0o600); err != nil {
		t.Fatal(err)
	}
	status, _, stderr := runConvert(t, `{"cells": [`, "-", "-o", output)
	if kept, _ := os.ReadFile(output); status != exitCannotJudge || string(kept) != "earlier" || !strings.Contains(stderr, "standard input:1: the file is cut off") {
		t.Errorf("status %d, output %q: %s", status, kept, stderr)
	}
}
