package golden

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

var fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// TestManualCommands runs each page's sh blocks in order, beside a copy of the samples.
// A text block right after one must be what it prints.
func TestManualCommands(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	path := programPath(t)
	for page, text := range manual(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			for _, name := range []string{"testdata", "docs"} {
				if err := os.CopyFS(filepath.Join(folder, name), os.DirFS(filepath.Join("..", name))); err != nil {
					t.Fatal(err)
				}
			}
			blocks := fence.FindAllStringSubmatchIndex(text, -1)
			for i, block := range blocks {
				if text[block[2]:block[3]] != "sh" {
					continue
				}
				script := strings.ReplaceAll(text[block[4]:block[5]], "go run ./cmd/tokgate", "tokgate")
				var complaints strings.Builder
				command := exec.Command("sh", "-ec", script)
				command.Dir, command.Env, command.Stderr = folder, []string{"PATH=" + path, "HOME=" + folder}, &complaints
				output, err := command.Output()
				if err != nil {
					t.Fatalf("%s\n%v\n%s%s", script, err, output, &complaints)
				}
				if i+1 < len(blocks) {
					next := blocks[i+1]
					shown := text[next[4]:next[5]]
					if text[block[1]:next[3]] == "\n\n```text" && !strings.Contains(string(output), shown) {
						t.Errorf("%s\nthe page shows:\n%s\nbut it prints:\n%s", script, shown, output)
					}
				}
			}
		})
	}
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	for page, text := range manual(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(fence.ReplaceAllString(text, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func TestManualPoliciesApplyToTheSamples(t *testing.T) {
	programPath(t)
	for page, text := range manual(t) {
		for _, block := range fence.FindAllStringSubmatch(text, -1) {
			if block[1] != "yaml" || !strings.HasPrefix(block[2], "gate:") {
				continue
			}
			policy := filepath.Join(t.TempDir(), "tokgate.yaml")
			if err := os.WriteFile(policy, []byte(block[2]), 0o644); err != nil {
				t.Fatal(err)
			}
			command := exec.Command(filepath.Join(binaryFolder, "tokgate"), "compare", "baseline", "candidate", "--config", policy)
			command.Dir, command.Env = "../testdata", []string{}
			if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() > 1 {
				t.Errorf("%s: %s", page, output)
			}
		}
	}
}
