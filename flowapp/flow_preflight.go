package flowapp

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"

	"github.com/urlflow/urlflow/adapters/flow"
	"github.com/urlflow/urlflow/adapters/flow/pipeline"
	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

// preflight finds what would keep a config's jobs from starting. Flow does not ask
// the companion before a launch, and such jobs also hold up the launch that mends them.
type preflight struct {
	*program
	config *pipeline.Config
	// unseen is set once a file of settings turns out to be only in the jobs.
	unseen bool
}

func (f *preflight) check() error {
	variables, err := f.secrets()
	if err != nil {
		return err
	}
	defaults, err := settings.Defaults(settings.Companion)
	if err != nil {
		return err
	}
	inSpecs, err := f.withSpecs(defaults)
	if err != nil {
		return err
	}
	f.warn(inSpecs)
	if err := flow.CheckChecksumColumn(f.config.Input(), inSpecs.ChecksumColumn); err != nil {
		return err
	}

	entrypoint, err := f.config.Entrypoint()
	if err != nil {
		return err
	}
	if entrypoint == nil {
		// Another program has its own flags and fetchers, and may bring its own files.
		return nil
	}
	maps.Copy(variables, entrypoint.Env)
	s, err := settings.Machine{Variables: variables, ReadFile: f.readSettings}.OfCompanion(entrypoint.Args)
	if err != nil {
		return fmt.Errorf("the companion would not start with its entrypoint and secret_env: %w", err)
	}
	if s, err = f.withSpecs(s); err != nil {
		return err
	}
	return errors.Join(f.checkFetcher(s), f.checkSource(s), f.checkCAFile(s))
}

// warn tells of what the jobs would start with, but is hardly meant.
func (f *preflight) warn(inSpecs settings.Settings) {
	for _, variable := range inSpecs.SecretVariables() {
		f.console.Printf("Warning: others can read the spec, and it may hold a secret. Move that to %s, and name it in vanilla.secret_env.", variable)
	}
	for _, key := range f.config.Misplaced(settings.InSpec) {
		f.console.Printf("Warning: parameters.%s has no effect on urlflow, whose settings go in parameters.urlflow.", key)
	}
	for _, column := range f.config.Uncarried() {
		f.console.Printf("Warning: the column %q will be null in every result. To carry it, declare it in one simple type in both streams.", column)
	}
}

// secrets returns the variables that the jobs will get from this process.
func (f *preflight) secrets() (map[string]string, error) {
	names, err := f.config.SecretEnv()
	variables := map[string]string{}
	for _, name := range names {
		if variables[name] = os.Getenv(name); variables[name] == "" {
			err = errors.Join(err, fmt.Errorf("vanilla.secret_env names %s, which is not set: set it%s", name, secretHint(name)))
		}
	}
	return variables, err
}

func (f *preflight) withSpecs(s settings.Settings) (settings.Settings, error) {
	static, dynamic := f.config.Settings()
	s, err := s.With(static)
	if err != nil {
		return s, fmt.Errorf("spec: %w", err)
	}
	if s, err = s.With(dynamic); err != nil {
		return s, fmt.Errorf("dynamic_spec: %w", err)
	}
	return s, nil
}

// checkSource stands in for building the fetchers whose programs and archives are only in the jobs.
func (f *preflight) checkSource(s settings.Settings) error {
	if !f.unseen && (s.Fetcher == "exec" && s.Exec == "" || s.Fetcher == "replay" && len(s.Replay) == 0) {
		return fmt.Errorf("the fetcher %s needs --%[1]s in entrypoint.args, or its variable in entrypoint.env", s.Fetcher)
	}
	return nil
}

func (f *preflight) checkCAFile(s settings.Settings) error {
	if s.CAFile == "" {
		return nil
	}
	local, err := f.provide(s.CAFile)
	if err == nil {
		_, err = trustedRoots(local)
	} else {
		err = fmt.Errorf("ca_file: %w", err)
	}
	if err != nil && s.Fetcher != "http" { // it may never read the file
		f.console.Printf("Warning: %v.", err)
		return nil
	}
	return err
}

func (f *preflight) readSettings(name string) ([]byte, error) {
	local, err := f.provide(name)
	if local == "" {
		f.unseen = true
		return nil, err
	}
	return settings.ReadSmallFile(local)
}

// provide sees to it that the jobs have a file that a setting names, and returns
// its path on this machine, or nothing if only they have it.
func (f *preflight) provide(name string) (local string, err error) {
	name = path.Clean(name)
	if local, shipped := f.config.File(name); shipped {
		return local, nil
	}
	if !filepath.IsLocal(name) {
		f.console.Printf("Warning: %s is not shipped, and so is not checked. The jobs' image must have it.", name)
		return "", nil
	}
	// A job's folder holds only what is shipped.
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s is neither in vanilla.worker.local_files nor in this folder, so the jobs would not have it", name)
	}
	if local, err = filepath.Abs(name); err != nil {
		return "", err
	}
	return local, f.config.Ship(name, local)
}
