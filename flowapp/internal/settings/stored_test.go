package settings

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// fetchWith resolves the flags of a fetch, on a machine with this config file and these variables.
func fetchWith(t *testing.T, flags, file string, variables map[string]string) Settings {
	t.Helper()
	var flagged Settings
	parser, err := kong.New(&flagged, Vars())
	if err != nil {
		t.Fatal(err)
	}
	line, err := parser.Parse(strings.Fields(flags))
	if err != nil {
		t.Fatal(err)
	}
	s, err := Machine{variables, func(string) ([]byte, error) { return []byte(file), nil }}.resolve(Fetch, line, flagged)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func storedOf(t *testing.T, flags string) []byte {
	t.Helper()
	text, err := fetchWith(t, flags, "", nil).Stored()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestEveryKindOfValueComesBackAsItWas(t *testing.T) {
	flags := `--rate 0.000001 --host-rate [::1]=3 --host-rate bücher.test=0.5 --max-body 1234567 --timeout 1h0m0.5s --insecure
		--allow-net 10.0.0.0/8,::1 --deny-robots-tag NoAI --dns ::1 --proxy socks5://proxy.test:1080 --retries 0 --store tar
		--accept image/*,text/csv --user-agent a"b\c --concurrency 512 --ca-file ` + filepath.Join(t.TempDir(), "ca.pem")
	got, taken, err := fetchWith(t, "", "", nil).Over(storedOf(t, flags))
	if want := fetchWith(t, flags, "", nil); err != nil || !got.EqualBut(want) || got.chosen != want.chosen {
		t.Fatalf("got %+v, want %+v: %v", got, want, err)
	}
	if said := fetchWith(t, strings.Join(taken, " "), "", nil); !said.EqualBut(got) || !said.Chosen("concurrency") {
		t.Errorf("it names %q", taken)
	}
}

func TestGoingOn(t *testing.T) {
	for _, c := range []struct{ last, now, taken, refusal string }{
		{last: "--rate 5 --retries 3 --insecure", taken: "--insecure --rate 5"},
		{last: "--rate 5 --insecure --accept image/*", now: "--rate 2 --insecure=false --forget accept"},
		{last: "--rate 5 --concurrency 512 -H A:b", now: "--forget all"},
		{last: "--out x --redo 403 --retry-failed --fail -q --format csv --base-url https://u:secret@a.test/ --metrics 127.0.0.1:1"},
		{last: "-H A:secret --proxy u:secret@p.test --exec secret", now: "-H a:c", refusal: "had --proxy and --exec, which"},
		{last: "--fetcher-option key=secret --rate 1", refusal: "--forget fetcher-option"},
		{last: "--fetcher-option key=secret --rate 1", now: "--forget fetcher_option", taken: "--rate 1"},
		{last: "--proxy u:secret@p.test -H A:secret", now: "--proxy other.test -H A:c"},
		{last: "-H authorization:secret -H B:secret -H From:me", now: "-H Referer:x -H B:c", refusal: "had --header Authorization, which"},
		{last: "-H A:secret -H From:me", now: "-H B:c --forget header"},
		{last: "-H Accept-Language:de -H From:me -H A:secret", now: "-H from:you -H A:c", taken: "--header Accept-Language: de"},
		{last: "--fetcher exec --exec secret --fetcher-option key=secret --replay x --rate 1", now: "--fetcher http", taken: "--rate 1"},
		{last: "--fetcher exec --exec secret", now: "--fetcher exec", refusal: "--forget exec"},
		{last: "--fetcher-option key=secret", now: "--fetcher http", refusal: "--forget fetcher-option"},
		{last: "--rate 5", now: "--forget speed", refusal: `--forget "speed"`},
	} {
		text := storedOf(t, c.last)
		if strings.Contains(string(text), "secret") {
			t.Errorf("%q is stored as %s", c.last, text)
		}
		_, taken, err := fetchWith(t, c.now, "", nil).Over(text)
		if strings.Join(taken, " ") != c.taken || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: took %q, error %v", c, taken, err)
		}
	}
}

func TestStoredSettingsThatCannotBeTakenAreNamedAndCanBeForgotten(t *testing.T) {
	for _, c := range []struct{ text, forget string }{
		{`{"values":{"warp":["9"]}}`, "warp"},
		{`{"withheld":["token"]}`, "token"},
		{`{"values":{"rate":["fast"]}}`, "rate"},
		{`{"values":{"rate":[]}}`, "rate"},
		{`{"values":{"exec":["true"]}}`, "exec"},
		{`{"values":{"out":["elsewhere"]}}`, "out"},
		{`{"headers":["Host: b.test"]}`, "header"},
		{`{"values":{"header":["Host: b.test"]}}`, "header"},
		{`{"val`, "all"},
	} {
		way := "--forget " + c.forget
		if _, _, err := fetchWith(t, "", "", nil).Over([]byte(c.text)); err == nil || !strings.Contains(err.Error(), way) {
			t.Errorf("%s: error %v", c.text, err)
		}
		if _, _, err := fetchWith(t, way, "", nil).Over([]byte(c.text)); err != nil {
			t.Errorf("%s with %s: %v", c.text, way, err)
		}
	}
}

func TestAgainRepeatsWhatTheFolderCannotGive(t *testing.T) {
	s := fetchWith(t, "--config c.toml --rate 1 --retries 1 --insecure=false --max-body 1 --timeout 1s --exec secret",
		"header = 'A: secret'\nrate = 9\nmax_body = 9", map[string]string{"URLFLOW_INSECURE": "true"})
	args, withheld := s.Again([]string{"--max-body", "0"})
	if strings.Join(args, " ") != "--config c.toml --rate 1 --insecure=false" || !slices.Equal(withheld, []string{"--exec"}) {
		t.Errorf("got %q and %q", args, withheld)
	}
}

func TestWhatARunWithInputDrops(t *testing.T) {
	const checks = "--accept text/csv --checksum-column sum --deny-robots-tag noai"
	for _, c := range []struct{ last, now, flags, checks string }{
		{last: "--rate 0.5 --retries 3 --insecure -q", now: "--insecure=false", flags: "--rate 0.5"},
		{last: "-H From:me -H A:secret -H B:secret --exec secret", now: "-H b:c", flags: "--header 'From: me' --header A --exec"},
		{last: checks, flags: checks, checks: "accept checksum-column deny-robots-tag"},
		{last: checks, now: "--accept image/png --forget checksum_column", flags: "--deny-robots-tag noai", checks: "deny-robots-tag"},
		{last: checks + " -H A:secret", now: "--forget all"},
	} {
		d, err := fetchWith(t, c.now, "", nil).Drops(storedOf(t, c.last))
		if err != nil || strings.Join(d.Flags, " ") != c.flags || strings.Join(d.Checks, " ") != c.checks {
			t.Errorf("%+v: got %q, error %v", c, d, err)
		}
	}
	if d, err := fetchWith(t, "", "", nil).Drops([]byte(`{"val`)); err != nil || d.Flags != nil {
		t.Errorf("damaged settings gave %q, error %v", d, err)
	}
}

func TestABaseWithCredentialsOrAQueryMayBeSecret(t *testing.T) {
	for base, want := range map[string]bool{
		"https://u:p@a.test/": true, "u:p@a.test/set": true, "https://a.test/?sig=1": true,
		"": false, "https://a.test:8443/@scope/#top": false,
	} {
		if got := (Settings{BaseURL: base}).BaseMayBeSecret(); got != want {
			t.Errorf("%q: got %v", base, got)
		}
	}
}
