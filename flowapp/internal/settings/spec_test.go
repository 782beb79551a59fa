package settings

import (
	"bytes"
	"errors"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"
)

type values = map[string]any

func fromSpec(t *testing.T) (f *FromSpec, inEffect *Settings, log *bytes.Buffer) {
	base, err := Defaults(Companion)
	if err != nil {
		t.Fatal(err)
	}
	inEffect, log = new(Settings), new(bytes.Buffer)
	knows := func(s Settings) error {
		if s.Fetcher == "unknown" {
			return errors.New("no such fetcher")
		}
		return nil
	}
	return &FromSpec{Base: base, Logger: slog.New(slog.NewTextHandler(log, nil)), Knows: knows, Try: func(s Settings) error {
		if s.Fetcher == "broken" {
			return errors.New("the fetcher does not start")
		}
		*inEffect = s
		return nil
	}}, inEffect, log
}

func TestDynamicValuesGoOverStaticOnesAndBadOnesAreIgnored(t *testing.T) {
	f, s, log := fromSpec(t)
	for _, step := range []struct {
		dynamic any
		rate    float64
		logged  string
	}{
		{nil, 3, ""},
		{values{"rate": uint64(5)}, 5, ""},
		{values{"rate": -1.0}, 5, "rate"},
		{values{"rate": "fast", "rat": 1.0}, 5, "rat: there is no such"},
		{"text", 5, "must be a map"},
		{values{"rate": 9.0, "fetcher": "broken"}, 5, "does not start"},
		{values{"rate": 9.0, "fetcher": "unknown"}, 9, "no such fetcher"},
		{values{"rate": nil}, 3, ""},
	} {
		log.Reset()
		err := f.Apply(values{"rate": int64(3), "retries": 2.0}, step.dynamic)
		if err != nil || s.Rate != step.rate || s.Retries != 2 || s.FlushDelay != 5*time.Second ||
			!strings.Contains(log.String(), step.logged) || (log.Len() == 0) != (step.logged == "") {
			t.Errorf("%v: rate %v, error %v, log %q", step.dynamic, s.Rate, err, log)
		}
	}
}

func TestAMistakeInTheStaticSpecIsNamed(t *testing.T) {
	for name, value := range (values{
		"rat": 1.0, "out": "x", "exec": "sh", "replay": "x", "listen": "0.0.0.0", "timeout": int64(5), "retries": 1.5, "max_body": "16MiB", "fetcher": "broken",
	}) {
		f, _, _ := fromSpec(t)
		if err := f.Apply(values{name: value}, nil); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: error %v", name, err)
		}
	}
}

func TestChangedSettingsSurviveASpec(t *testing.T) {
	f, s, _ := fromSpec(t)
	chosen := values{"max_body": "1025B", "timeout": "1m30s", "allow_net": []any{"10.0.0.0/8"}, "allow_private": true, "retries": int64(0), "rate": 0.5,
		"host_rate": []any{"::1=0.5", "a.test=0"}, "header": []any{"Accept: a, b"}, "proxy": "socks5://u:p@a.test:1", "dns": "[::1]:53", "ca_file": "ca.pem",
	}
	if err := f.Apply(chosen, nil); err != nil || !reflect.DeepEqual(s.Changed(f.Base), chosen) {
		t.Errorf("changed = %v, %v", s.Changed(f.Base), err)
	}
}
