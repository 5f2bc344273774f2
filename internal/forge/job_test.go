package forge

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestDetect(t *testing.T) {
	github := map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_REPOSITORY": "acme/serve", "GITHUB_SHA": "merge", "GITHUB_REF_NAME": "trunk"}
	for name, test := range map[string]struct {
		env   map[string]string
		event string
		want  Job
	}{
		"no CI": {},
		"push":  {github, `{"repository":{"default_branch":"trunk"}}`, Job{Service: GitHub, Commit: "merge", Branch: "trunk", DefaultBranch: "trunk"}},
		"pull request from a fork": {
			github, `{"pull_request":{"number":7,"head":{"sha":"h","ref":"main","repo":{"full_name":"visitor/serve"}},"base":{"sha":"b","ref":"trunk"}}}`,
			Job{Service: GitHub, Commit: "h", Branch: "main", Pull: &Pull{Number: "7", BaseBranch: "trunk", BaseCommit: "b", Fork: true}},
		},
		"workflow_run": {
			github, `{"workflow_run":{"event":"pull_request","head_sha":"h","head_branch":"fix","html_url":"https://forge.test/run",
				"head_repository":{"full_name":"acme/serve"},"pull_requests":[{"number":7,"base":{"sha":"b","ref":"trunk"}}]}}`,
			Job{Service: GitHub, Commit: "h", Branch: "fix", RunURL: "https://forge.test/run", Pull: &Pull{Number: "7", BaseBranch: "trunk", BaseCommit: "b"}},
		},
		"a fork's workflow_run lists other pull requests": {
			github, `{"workflow_run":{"event":"pull_request","head_sha":"h","head_repository":{"full_name":"visitor/serve"},"pull_requests":[{"number":1}]}}`,
			Job{Service: GitHub, Commit: "h", Pull: &Pull{Fork: true}},
		},
		"the workflow_run of an older push": {
			github, `{"workflow_run":{"event":"pull_request","head_sha":"h","pull_requests":[{"number":7,"head":{"sha":"newer"},"base":{"ref":"trunk"}}]}}`,
			Job{Service: GitHub, Commit: "h", Pull: &Pull{BaseBranch: "trunk"}},
		},
		"workflow_run after a push": {github, `{"workflow_run":{"event":"push","head_sha":"h","pull_requests":[{"number":1}]}}`, Job{Service: GitHub, Commit: "h"}},
		"merged results in GitLab": {
			env: map[string]string{
				"GITLAB_CI": "true", "CI_COMMIT_SHA": "merge", "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "h", "CI_MERGE_REQUEST_IID": "7",
				"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "trunk", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "b", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "older",
			},
			want: Job{Service: GitLab, Commit: "h", Pull: &Pull{Number: "7", BaseBranch: "trunk", BaseCommit: "b"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "event.json")
			if err := os.WriteFile(path, []byte(test.event), 0o600); err != nil {
				t.Fatal(err)
			}
			got, err := Detect(func(name string) string {
				if name == "GITHUB_EVENT_PATH" && test.event != "" {
					return path
				}
				return test.env[name]
			})
			if diff := cmp.Diff(test.want, got, cmpopts.IgnoreUnexported(Job{}, Pull{})); diff != "" || err != nil {
				t.Errorf("%v (-want +got):\n%s", err, diff)
			}
		})
	}
}
