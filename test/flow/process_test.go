package flow_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/urlflow/urlflow/test/flowsim"
	"github.com/urlflow/urlflow/test/harness"
	"github.com/urlflow/urlflow/test/origin"
)

func TestTheCompanionListensOnlyOnLocalhost(t *testing.T) {
	t.Parallel()
	bind := func(host string, port int) error {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, fmt.Sprint(port)))
		if err != nil {
			return err
		}
		return listener.Close()
	}
	const other = "127.0.0.2"
	if err := bind(other, 0); err != nil {
		t.Skipf("this system cannot listen on %s: %v", other, err)
	}

	port := flowsim.Start(t, quick()).Port()

	if bind("127.0.0.1", port) == nil {
		t.Error("the companion does not hold its port on 127.0.0.1")
	}
	if err := bind(other, port); err != nil {
		t.Errorf("the companion holds its port on other addresses too: %v", err)
	}
}

func TestTheCompanionNeverLogsItsConfig(t *testing.T) {
	t.Parallel()
	t.Run("at work", func(t *testing.T) {
		farm := origin.Start(t, 1, origin.Pages(0))
		w := flowsim.Start(t, quick())
		awaitLogged(w, flowsim.Settings{"retrys": 1}, "retrys")
		w.Send(flowsim.Messages(farm.List(2)...)...)
		w.Finish()

		if strings.Contains(w.Log(), flowsim.Secret) {
			t.Error("the log quotes the config")
		}
	})
	for name, config := range map[string]string{
		"cut short":   `{port=0;key="%s`,
		"a bad port":  `{port="%s"}`,
		"a bad token": `{key=%%%s}`,
	} {
		t.Run(name, func(t *testing.T) {
			user := harness.New(t)
			user.Env = append(user.Env, "YT_FLOW_MODE=Worker", "YT_FLOW_COMPANION_CONFIG="+fmt.Sprintf(config, flowsim.Secret))

			exit := user.Run()

			if exit.Success() || !strings.Contains(exit.Stderr, "YT_FLOW_COMPANION_CONFIG") || strings.Contains(exit.String(), flowsim.Secret) {
				t.Errorf("want a failure that names the variable and does not quote it, got %s", exit)
			}
		})
	}
}
