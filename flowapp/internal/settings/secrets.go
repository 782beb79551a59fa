package settings

import (
	"net/url"
	"slices"
	"strings"
)

// SecretVariables names the variables that must carry settings to a cluster,
// because anyone who may look at a pipeline can read its spec.
func (s Settings) SecretVariables() (variables []string) {
	for _, f := range s.fields(Spec) {
		// One that was put in a variable was put there to keep it out of a spec.
		if f.has("secret") && s.fromVariable&f.bit != 0 || holdsCredentials(f.value.Interface()) {
			variables = append(variables, f.variable())
		}
	}
	return variables
}

// ForSpec is [Settings.Changed] without the settings that these variables carry.
func (s Settings) ForSpec(base Settings, variables []string) map[string]any {
	changed := s.Changed(base)
	for _, f := range s.fields(Spec) {
		if slices.Contains(variables, f.variable()) {
			delete(changed, f.key())
		}
	}
	return changed
}

// BaseMayBeSecret reports whether BaseURL has credentials or a query, which every row's URL then has too.
func (s Settings) BaseMayBeSecret() bool {
	base := strings.TrimSpace(s.BaseURL)
	if !strings.Contains(base, "://") {
		base = "//" + base
	}
	u, err := url.Parse(base)
	return err == nil && (u.User != nil || u.RawQuery != "")
}

func holdsCredentials(value any) bool {
	switch v := value.(type) {
	case []Header:
		return slices.ContainsFunc(v, Header.mayBeSecret)
	case Proxy:
		// A password with a bare / or # passes for a port and what follows it.
		u := v.URL
		return u != nil && (u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "")
	}
	return false
}

// mayBeSecret knows only the harmless headers, since a key can go by any name.
func (h Header) mayBeSecret() bool {
	switch strings.ToLower(h.name) {
	case "accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "from", "user-agent":
		return false
	}
	return true
}
