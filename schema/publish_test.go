package schema_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokgate/tokgate/schema"
)

func TestPublish(t *testing.T) {
	results := &schema.Results{Runs: []schema.Run{{Context: map[string]string{
		"host": "h100", "url": "http://10.0.0.5:8000/v1", "source": "results/monday/run.json", "branch": "feature/x",
		"method":    `ran on h100 against https://llm.corp.example/v1 and 10.0.0.5:8000 with --model=/srv/models/q4.gguf, in tok/s and req/s`,
		"tokenizer": `C:\Users\someone\tok`,
	}}}}
	for _, model := range []string{
		"Qwen/Qwen2.5-7B", "qwen3.5:122b", "/a/final", "/b/final", "/cache/models--org--name/snapshots/0123", "data/models/local", "/My Models/big one.gguf",
	} {
		results.Points = append(results.Points, schema.Point{Labels: schema.Labels{"model": model, "node": "gpu-" + model[1:2]}})
	}
	results.Points[0].Labels["hardware"], results.Points[0].Labels["setup"] = "h100", "on h100"
	published := results.Publish()
	if labels := published.Points[0].Labels; labels["hardware"] != "h100" || labels["setup"] != "on (host)" {
		t.Errorf("labels = %v", labels)
	}
	wantContext := map[string]string{
		"source": "run.json", "branch": "feature/x", "tokenizer": "tok",
		"method": "ran on (host) against (URL) and (URL) with --model=q4.gguf, in tok/s and req/s",
	}
	if diff := cmp.Diff(wantContext, published.Runs[0].Context); diff != "" {
		t.Errorf("context (-want +got):\n%s", diff)
	}
	wantModels := []string{"Qwen/Qwen2.5-7B", "qwen3.5:122b", "final", "final (2)", "org/name", "local", "big one.gguf"}
	if diff := cmp.Diff(wantModels, published.LabelValues("model")); diff != "" {
		t.Errorf("models (-want +got):\n%s", diff)
	}
	if node := published.Points[0].Labels["node"]; node[:6] != "(host)" || results.Points[2].Labels["model"] != "/a/final" {
		t.Errorf("node %q; the original became %v", node, results.Points[2].Labels)
	}
	if diff := cmp.Diff(published, published.Publish()); diff != "" {
		t.Errorf("publishing again changed it:\n%s", diff)
	}
}
