package golden

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestPublicPackagesImportOnlyWhatTheyMay(t *testing.T) {
	const module = "github.com/tokgate/tokgate/"
	programPath(t)
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		var ours []string
		for path := range strings.FieldsSeq(line) {
			if name, ok := strings.CutPrefix(path, module); ok {
				ours = append(ours, name)
			}
		}
		imports[ours[0]] = ours[1:]
	}
	for name, allowed := range map[string]string{
		"schema": "", "ingest": "schema", "measure": "schema", "analyze": "schema", "render/chart": "",
		"compare": "schema analyze", "compare/history": "schema analyze compare", "render": "schema analyze compare compare/history render/chart",
	} {
		for _, imported := range imports[name] {
			isLeafHelper := strings.HasPrefix(imported, "internal/") && len(imports[imported]) == 0
			if !isLeafHelper && !slices.Contains(strings.Fields(allowed), imported) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
		if _, exists := imports[name]; !exists {
			t.Errorf("there is no package %s", name)
		}
	}
}
