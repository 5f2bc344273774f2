package measure

import (
	"net/url"
	"slices"
	"strings"
)

// redactor hides the credentials that a server may repeat in its messages, as they are or escaped for JSON or a URL.
func (t *Target) redactor(a *address) *strings.Replacer {
	password, _ := a.user.Password()
	values := append(secretFields(t.Body), t.Key, password, t.header(a).Get("Authorization"))
	for _, lists := range []map[string][]string{t.Header, a.base.Query()} {
		for _, list := range lists {
			values = append(values, list...)
		}
	}
	for parameter := range strings.SplitSeq(a.base.RawQuery, "&") {
		_, written, _ := strings.Cut(parameter, "=")
		values = append(values, written)
	}
	var secrets []string
	for secret := range strings.FieldsSeq(strings.Join(values, " ")) {
		if len(secret) > 3 && secret != "Bearer" && secret != "Basic" {
			secrets = append(secrets, secret, url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`))
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, "(hidden)")
	}
	return strings.NewReplacer(pairs...)
}

// secretFields returns the texts, at any depth, whose names are those of credentials. Others must stay legible in a complaint.
func secretFields(body map[string]any) []string {
	var secrets []string
	for name, value := range body {
		switch value := value.(type) {
		case map[string]any:
			secrets = append(secrets, secretFields(value)...)
		case string:
			within := func(part string) bool { return strings.Contains(strings.ToLower(name), part) }
			if slices.ContainsFunc([]string{"key", "token", "secret", "password", "auth"}, within) {
				secrets = append(secrets, value)
			}
		}
	}
	return secrets
}
