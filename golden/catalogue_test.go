package golden

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/schema"
)

func TestManualListsTheCatalogue(t *testing.T) {
	const path, header = "../docs/stored-format.md", "| Metric | Meaning |\n| :-- | :-- |\n"
	page, _, _ := strings.Cut(string(read(t, path)), header)
	page += header
	for _, metric := range schema.Families() {
		if metric.Distribution {
			metric.Family += ".S"
		}
		page += fmt.Sprintf("| `%s` | %s |\n", metric.Family, metric.Definition)
	}
	if diff, err := difference(path, page); diff != "" || err != nil {
		t.Errorf("error %v (-page +catalogue):\n%s", err, diff)
	}
}
