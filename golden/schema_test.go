package golden

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tokgate/tokgate/schema"
)

// open lets every object have further fields, as readers do.
func open(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if s.Properties != nil {
		s.AdditionalProperties = nil
	}
	for _, property := range s.Properties {
		open(property)
	}
	open(s.Items)
	open(s.AdditionalProperties)
}

func TestPublishedJSONSchemaIsThatOfTheTypes(t *testing.T) {
	generated, err := jsonschema.For[schema.Stored](nil)
	if err != nil {
		t.Fatal(err)
	}
	open(generated)
	generated.Schema, generated.Title = "https://json-schema.org/draft/2020-12/schema", "tokgate results, format 1"
	generated.Properties["tokgate"].Const = new(any(schema.Version))
	text, err := json.MarshalIndent(generated, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	if diff, err := difference("../docs/results.schema.json", string(text)+"\n"); diff != "" || err != nil {
		t.Errorf("error %v (-published +generated):\n%s", err, diff)
	}

	resolved, err := generated.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range frozenFiles(t) {
		var document any
		if err := json.Unmarshal(read(t, path), &document); err != nil {
			t.Fatal(err)
		}
		if err := resolved.Validate(document); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func frozenFiles(t *testing.T) []string {
	t.Helper()
	var paths []string
	err := filepath.WalkDir("v1", func(path string, _ os.DirEntry, err error) error {
		if filepath.Ext(path) == ".json" {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("%d frozen files: %v", len(paths), err)
	}
	return paths
}
