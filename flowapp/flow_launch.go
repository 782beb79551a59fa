package flowapp

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/urlflow/urlflow/adapters/flow/pipeline"
)

type flowLaunchCommand struct {
	Config  string `required:"" placeholder:"FILE" help:"The pipeline config."`
	FlowBin string `required:"" placeholder:"FILE" help:"The flow_server binary."`
}

// Help is the long part of the command's help.
func (*flowLaunchCommand) Help() string {
	return "This very binary is shipped as the companion, so it must be built for the cluster's system and processor."
}

// Run replaces the process with flow_server, and so returns only an error.
func (c *flowLaunchCommand) Run() error {
	server, err := filepath.Abs(c.FlowBin)
	if err == nil {
		_, err = os.Stat(server)
	}
	if err != nil {
		return usageError{fmt.Errorf("--flow-bin: %w", err)}
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	config, err := os.ReadFile(c.Config)
	if err == nil {
		config, err = pipeline.Extend(config, self)
	}
	if err != nil {
		return usageError{fmt.Errorf("--config %s: %w", c.Config, err)}
	}

	// The config may hold secrets, and flow_server reads it after this program is gone.
	dir, err := os.MkdirTemp("", "urlflow-launch-")
	if err != nil {
		return err
	}
	extended := filepath.Join(dir, "extended-pipeline.yson")
	if err := os.WriteFile(extended, config, 0o600); err != nil {
		return err
	}
	return fmt.Errorf("cannot start %s: %w", server, syscall.Exec(server, []string{server, "--config", extended}, os.Environ()))
}

// withTwoDashes accepts the flags with one dash too, as upstream's launchers do.
func withTwoDashes(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); name == "-config" || name == "-flow-bin" {
			args[i] = "-" + arg
		}
	}
	return args
}
