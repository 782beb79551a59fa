package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/urlflow/urlflow/adapters/flow"
	"github.com/urlflow/urlflow/internal/flowrow"
	"github.com/urlflow/urlflow/internal/yson"
)

// Config is a pipeline's config on its way to flow_server, whoever wrote it.
type Config struct {
	document                   any
	spec, dynamicSpec, vanilla node
	input                      flowrow.Schema
	uncarried                  []string
}

// Read parses a config.
func Read(text []byte) (*Config, error) {
	var document any
	if err := yson.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	root := asNode(document)
	if root == nil {
		return nil, errors.New("a pipeline config must be a map")
	}
	return &Config{document: document, spec: at(root, "spec"), dynamicSpec: at(root, "dynamic_spec"), vanilla: at(root, "vanilla")}, nil
}

// Text returns the config as indented YSON.
func (c *Config) Text() ([]byte, error) { return marshal(c.document) }

// StartsJobs reports whether the launch starts the workers. If not, they run
// somewhere that the config says nothing of.
func (c *Config) StartsJobs() bool {
	enabled, _ := bare(c.vanilla["enable"]).(bool)
	return enabled
}

// Settings returns what the two specs have under [flow.ParametersKey].
func (c *Config) Settings() (static, dynamic any) {
	in := func(spec node) any {
		return at(spec, "computations", flow.ComputationID, "parameters")[flow.ParametersKey]
	}
	return in(c.spec), in(c.dynamicSpec)
}

// Misplaced names the parameters of either spec that are settings or hold some, but
// are not under [flow.ParametersKey].
func (c *Config) Misplaced(isSetting func(key string) bool) (keys []string) {
	for _, spec := range []node{c.spec, c.dynamicSpec} {
		parameters := at(spec, "computations", flow.ComputationID, "parameters")
		for _, key := range slices.Sorted(maps.Keys(parameters)) {
			within := slices.Collect(maps.Keys(at(parameters, key)))
			if key != flow.ParametersKey && (isSetting(key) || slices.ContainsFunc(within, isSetting)) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// Input is the schema that [Config.Extend] found or declared for the input.
func (c *Config) Input() flowrow.Schema { return c.input }

// Uncarried names the user's columns that [Config.Extend] found in the input and the
// results, but not in one simple type.
func (c *Config) Uncarried() []string { return c.uncarried }

// SecretEnv names the variables that go from the launch to the jobs.
func (c *Config) SecretEnv() (names []string, err error) {
	if !c.StartsJobs() {
		return nil, nil
	}
	if err := decode(c.vanilla["secret_env"], &names); err != nil {
		return nil, fmt.Errorf("vanilla.secret_env: %w", err)
	}
	return names, nil
}

// File reports whether a worker's folder gets a file of this name. local is its
// path here, and empty if it comes from the cluster.
func (c *Config) File(name string) (local string, shipped bool) {
	local, shipped = bare(at(c.vanilla, "worker", "local_files")[name]).(string)
	return local, shipped || at(c.vanilla, "worker", "cypress_files")[name] != nil
}

// Entrypoint is how a worker starts the companion.
type Entrypoint struct {
	Args []string          `yson:"args"`
	Env  map[string]string `yson:"env"`
}

// Entrypoint returns that of the launching binary, or nil if no worker starts it.
func (c *Config) Entrypoint() (*Entrypoint, error) {
	managers := c.managers()
	i := slices.IndexFunc(managers, startsOurBinary)
	if i < 0 || !c.StartsJobs() {
		return nil, nil
	}
	var entrypoint Entrypoint
	if err := decode(at(managers[i], "parameters")["entrypoint"], &entrypoint); err != nil {
		return nil, fmt.Errorf("entrypoint: %w", err)
	}
	return &entrypoint, nil
}

func (c *Config) managers() (managers []node) {
	resources := at(c.spec, "resources")
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		if resource := at(resources, name); bare(resource["resource_class_name"]) == managerClass {
			managers = append(managers, resource)
		}
	}
	return managers
}
