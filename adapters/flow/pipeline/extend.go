package pipeline

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/urlflow/urlflow/adapters/flow"
	"github.com/urlflow/urlflow/internal/flowrow"
)

// Extend adds what only the launching binary knows: the schemas of streams that
// have none, and how to ship and start the binary at this path. All else stays as it is.
func (c *Config) Extend(binary string) error {
	if c.spec != nil {
		if err := cmp.Or(c.declareStreams(), c.checkStates()); err != nil {
			return err
		}
	}
	if !c.StartsJobs() {
		return nil
	}
	managers := c.managers()
	for _, manager := range managers {
		if err := setEntrypoint(manager); err != nil {
			return err
		}
	}
	if len(managers) == 0 || slices.ContainsFunc(managers, startsOurBinary) {
		if err := c.Ship(binaryName, binary); err != nil {
			return err
		}
	}
	return reservePorts(c.vanilla)
}

// Ship has a local file put in each worker's folder under a name.
func (c *Config) Ship(name, local string) error {
	files, err := descend(c.vanilla, "worker", "local_files")
	if err == nil {
		files[name] = local
	}
	return err
}

func (c *Config) declareStreams() error {
	spec := c.spec
	results, err := flow.ResultSchema()
	if err != nil {
		return err
	}
	input, inputErr := declareStream(spec, flow.InputStream, flow.InputSchema())
	results, resultsErr := declareStream(spec, flow.OutputStream, results)
	if err := cmp.Or(inputErr, resultsErr); err != nil {
		return err
	}
	c.input = input
	if c.uncarried, err = flow.CheckSchemas(input, results); err != nil {
		return fmt.Errorf("spec.streams.%w", err)
	}
	if at(spec, "computations", flow.PagesComputationID) == nil {
		return nil
	}
	for _, name := range []string{flow.OrdersStream, flow.PagesStream} {
		schema, err := declareStream(spec, name, flow.PageSchema())
		if err != nil {
			return err
		}
		if err := flow.CheckPageSchema(schema); err != nil {
			return fmt.Errorf("spec.streams.%s: %w", name, err)
		}
	}
	return nil
}

func (c *Config) checkStates() error {
	for _, needs := range [][2]string{{flow.ComputationID, flow.StateName}, {flow.PagesComputationID, flow.PageStateName}} {
		if computation := at(c.spec, "computations", needs[0]); computation != nil {
			if err := flow.CheckState(at(computation, "parameters"), needs[1]); err != nil {
				return fmt.Errorf("spec.computations.%s.%w", needs[0], err)
			}
		}
	}
	return nil
}

// declareStream returns a stream's schema, which is the usual one if it had none.
func declareStream(spec node, name string, usual flowrow.Schema) (schema flowrow.Schema, err error) {
	stream, err := descend(spec, "streams", name)
	if err != nil {
		return schema, err
	}
	if stream["schema"] == nil {
		stream["schema"] = usual
	}
	if err := decode(stream["schema"], &schema); err != nil {
		return schema, fmt.Errorf("spec.streams.%s.schema: %w", name, err)
	}
	for i, column := range schema.Columns {
		if column.Type == "" {
			schema.Columns[i].Type, schema.Columns[i].Required = simpleType(column.TypeV3)
		}
	}
	return schema, nil
}

// simpleType is what the worker makes of a column that has only a type_v3.
func simpleType(typeV3 any) (name string, required bool) {
	if details := asNode(typeV3); details["type_name"] == "optional" {
		name, _ = simpleType(details["item"])
		return name, false
	} else if details != nil {
		typeV3 = details["type_name"]
	}
	if name, _ = typeV3.(string); name == "yson" {
		name = "any"
	}
	return name, true
}

func setEntrypoint(manager node) error {
	entrypoint, err := descend(manager, "parameters", "entrypoint")
	if err != nil {
		return err
	}
	if startsOurBinary(manager) {
		entrypoint["executable"] = executable
	}
	// Older workers take it as true when it is absent, and newer ones do not know it.
	delete(at(manager, "parameters"), "run_process")
	return nil
}

// startsOurBinary is false if the manager declares a program that the job's image holds.
func startsOurBinary(manager node) bool {
	declared, _ := bare(at(manager, "parameters", "entrypoint")["executable"]).(string)
	declared = strings.TrimSpace(declared)
	return declared == "" || path.Clean(declared) == binaryName
}

func reservePorts(vanilla node) error {
	worker, err := descend(vanilla, "worker")
	if err != nil {
		return err
	}
	tooFew := false
	switch ports := bare(worker["port_count"]).(type) {
	case nil:
		tooFew = true
	case int64:
		tooFew = ports < minPorts
	case uint64:
		tooFew = ports < minPorts
	}
	if tooFew {
		worker["port_count"] = minPorts
	}
	return nil
}
