package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// actionsBot is the author of what the Actions token writes.
const actionsBot = "github-actions[bot]"

// A thread is the comments of one pull request, as one author sees them.
type thread struct {
	*client
	// comments lists and creates; one comment's address is itemPrefix and its id.
	comments, itemPrefix string
	editMethod           string
	author               string
}

// A person is a user of either service.
type person struct{ Login, Username string }

// name is in lower case: neither service tells names apart by case.
func (p person) name() string { return strings.ToLower(p.Login + p.Username) }

func (j Job) client() (*client, error) {
	token, header := strings.TrimSpace(j.token), http.Header{}
	switch {
	case token == "" && j.Service == GitLab:
		return nil, errors.New("GITLAB_TOKEN is not set; it needs the api scope, since CI_JOB_TOKEN cannot write notes")
	case token == "":
		return nil, errors.New("GITHUB_TOKEN is not set; give the step `env: GITHUB_TOKEN: ${{ github.token }}`")
	case j.Service == GitLab:
		header.Set("Private-Token", token)
	default:
		header.Set("Authorization", "Bearer "+token)
		header.Set("Accept", "application/vnd.github+json")
	}
	return newClient(j.api, token, header)
}

func (j Job) thread(ctx context.Context, c *client) (*thread, error) {
	api := strings.TrimSuffix(j.api, "/")
	var me person
	_, err := c.do(ctx, call{method: http.MethodGet, address: api + "/user", reply: &me})
	if err == nil && me.name() == "" {
		return nil, errors.New("the API did not say whose the token is, so its earlier comment cannot be found")
	}
	if j.Service == GitLab {
		notes := api + "/projects/" + url.PathEscape(j.project) + "/merge_requests/" + url.PathEscape(j.Pull.Number) + "/notes"
		return &thread{c, notes, notes + "/", http.MethodPut, me.name()}, err
	}
	// An app's token, such as that of Actions, belongs to no user.
	if status := statusOf(err); status == http.StatusForbidden || status == http.StatusNotFound {
		me, err = j.app(ctx, c), nil
	}
	repository, number := api+"/repos/"+j.project, j.Pull.Number
	if err == nil && number == "" {
		number, err = j.findPull(ctx, c, repository)
	}
	return &thread{c, repository + "/issues/" + number + "/comments", repository + "/issues/comments/", http.MethodPatch, me.name()}, err
}

// app asks GraphQL, which does know an app's name, and otherwise takes the token for that of Actions.
func (j Job) app(ctx context.Context, c *client) person {
	var reply struct{ Data struct{ Viewer person } }
	_, err := c.do(ctx, call{method: http.MethodPost, address: j.graphQL, body: map[string]string{"query": "{viewer{login}}"}, reply: &reply})
	if login := reply.Data.Viewer.Login; err == nil && login != "" {
		return person{Login: strings.TrimSuffix(login, "[bot]") + "[bot]"}
	}
	return person{Login: actionsBot}
}

// findPull wants the commit and its repository both: anyone can push the same commit to a fork of their own.
func (j Job) findPull(ctx context.Context, c *client, repository string) (string, error) {
	owner, _, _ := strings.Cut(j.Pull.headRepository, "/")
	query := url.Values{"state": {"open"}, "per_page": {"100"}, "head": {owner + ":" + j.Pull.headBranch}}
	number := 0
	err := eachPage(ctx, c, repository+"/pulls?"+query.Encode(), func(pull githubPull) {
		if number == 0 && pull.Head.SHA == j.Commit && pull.Head.Repo.FullName == j.Pull.headRepository {
			number = pull.Number
		}
	})
	if err == nil && number == 0 {
		err = fmt.Errorf("%w: none is open at %s; it was closed, or has newer commits", ErrNoPull, j.Commit)
	}
	return strconv.Itoa(number), err
}
