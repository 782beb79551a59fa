// Package pipeline writes the config of a Flow pipeline that downloads URLs, and
// makes it ready to launch.
package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/urlflow/urlflow/adapters/flow"
	"github.com/urlflow/urlflow/internal/companion"
	"github.com/urlflow/urlflow/internal/flowrow"
)

const (
	managerName    = "CompanionManager"
	managerClass   = "NYT::NFlow::NCompanion::TCompanionManager"
	transformClass = "NYT::NFlow::NCompanion::TTransformCompanionComputation"
	// binaryName is what the companion is called in a job's directory.
	binaryName = "go_companion"
	executable = "./" + binaryName
	// timerStream is as in upstream's example, whose stored timers name it.
	timerStream = "timer"
	// minPorts are the worker's two and the companion's one.
	minPorts = 3
)

const (
	// epochsPerRound lets every host of a partition have its timer fire within the
	// ten seconds of work that it was given.
	epochsPerRound = 8
	maxPartitions  = 20_000
	// partitionsPerWorker leaves Flow something to move when it evens out the load.
	partitionsPerWorker = 3
	// MaxHosts leaves each host room for a live timer and two stale ones, since a
	// partition fails at 250,000.
	MaxHosts = maxPartitions * (250_000 / 3)
)

// Options describe a pipeline.
type Options struct {
	// ClusterURL is the HTTP proxy as jobs see it, and ClusterName the name in paths.
	ClusterURL, ClusterName, ProxyRole      string
	Path, InputQueue, Consumer, OutputQueue string
	// RPCProxies are for a launcher that cannot reach those that the cluster names.
	RPCProxies []string
	// IPv4 is for a cluster without IPv6, which is all that Flow uses by default.
	IPv4 bool
	// Tablets is how many tablets each queue has.
	Tablets int
	// Finite ends the pipeline once the input queue is used up.
	Finite bool
	Jobs   Jobs
	// ExpectedHosts is how many hosts have work at one time, up to [MaxHosts].
	ExpectedHosts int
	// Results lacks the Carried columns, which go from the input to the results.
	Results flowrow.Schema
	Carried []flowrow.Column
	// InputOnly are further columns of the input.
	InputOnly []flowrow.Column
	// MaxBacklog bounds a host's backlog, which is then kept in one state. Zero is for
	// backlogs of any size, kept in pages.
	MaxBacklog int64
	// Settings go under the computation's parameters.
	Settings map[string]any
}

// Spec returns the config as indented YSON.
func Spec(o Options) ([]byte, error) {
	config := node{
		"cluster_url": o.ClusterURL,
		"proxy_role":  o.ProxyRole,
		"path":        o.Path,
		// Flow counts our parameters as unrecognised.
		"abort_on_specs_parseability_error": false,

		"spec":         o.staticSpec(),
		"dynamic_spec": o.dynamicSpec(),
	}
	vanilla := o.Jobs.vanilla()
	vanilla["proxy_url_aliasing_rules"] = node{o.ClusterName: o.ClusterURL}
	config["vanilla"] = vanilla
	if o.IPv4 {
		resolver := node{"enable_ipv4": true, "enable_ipv6": false}
		config["address_resolver"], vanilla["node_config"] = resolver, node{"address_resolver": resolver}
	}
	if len(o.RPCProxies) > 0 {
		config["clients_cache"] = node{"default_connection": node{"enable_proxy_discovery": false, "proxy_addresses": o.RPCProxies}}
	}
	return marshal(config)
}

func (o Options) staticSpec() node {
	streams := node{flow.InputStream: node{"schema": o.inputSchema()}, flow.OutputStream: node{"schema": o.outputSchema()}}
	computations := node{"url_reader": o.reader(), flow.ComputationID: o.downloader()}
	if o.paged() {
		streams[flow.OrdersStream], streams[flow.PagesStream] = node{"schema": flow.PageSchema()}, node{"schema": flow.PageSchema()}
		computations[flow.PagesComputationID] = pageKeeper()
	}
	return node{"streams": streams, "computations": computations, "resources": node{managerName: o.Jobs.manager()}}
}

func (o Options) dynamicSpec() node {
	rows := rowsPerBatch(cmp.Or(o.MaxBacklog, flow.PagedStateBytes))
	forHosts := func(hosts int) node {
		return node{"max_rows_per_batch": rows, "parameters": node{"desired_partition_count": partitions(hosts, o.Jobs.Workers, rows)}}
	}
	computations := node{flow.ComputationID: forHosts(o.ExpectedHosts)}
	if o.paged() {
		// Pages have no timers to keep up with. One can be as large as a host's
		// state, if its entry has large carried values.
		computations[flow.PagesComputationID] = forHosts(0)
	}
	return node{"computations": computations, "job_tracker": o.Jobs.tracker()}
}

func (o Options) inputSchema() flowrow.Schema {
	return flow.InputSchema(slices.Concat(o.Carried, o.InputOnly)...)
}

func (o Options) outputSchema() flowrow.Schema {
	return flowrow.Schema{Columns: slices.Concat(o.Results.Columns, o.Carried)}
}

func (o Options) reader() node {
	onCluster := func(path string) string { return fmt.Sprintf("<cluster=%q>%s", o.ClusterName, path) }
	return node{
		"computation_class_name": "NYT::NFlow::TSwiftPassthroughOrderedSourceComputation",
		"output_stream_ids":      []string{flow.InputStream},
		"source_streams": node{"queue": node{
			"source_class_name": "NYT::NFlow::TQueueSource",
			"parameters":        node{"queue_path": onCluster(o.InputQueue), "consumer_path": onCluster(o.Consumer), "finite": o.Finite},
		}},
	}
}

func (o Options) paged() bool { return o.MaxBacklog == 0 }

func (o Options) downloader() node {
	inputs, outputs, parents := []string{flow.InputStream}, []string{flow.OutputStream}, []string{timerStream, flow.InputStream}
	dependencies := node{timerStream: parents}
	if o.paged() {
		inputs, outputs = append(inputs, flow.PagesStream), append(outputs, flow.OrdersStream)
		// By default they would depend on the pages too, which closes a cycle.
		dependencies[flow.OutputStream], dependencies[flow.OrdersStream] = parents, parents
	}
	return node{
		"computation_class_name":      transformClass,
		"input_stream_ids":            inputs,
		"output_stream_ids":           outputs,
		"group_by_schema":             keyOf("farm_hash(host)", flow.InputSchema().Columns[:1]),
		"timer_streams":               node{timerStream: node{"time_type": "current_time"}},
		"streams_dependency":          dependencies,
		"allow_timer_self_dependency": true,
		"required_resource_ids":       onWorkers(),
		"parameters":                  node{"internal_states": []string{flow.StateName}, flow.ParametersKey: o.Settings},
		"sinks": node{"queue": node{
			"sink_class_name":  "NYT::NFlow::TSyncQueueSink",
			"input_stream_ids": []string{flow.OutputStream},
			"parameters":       node{"queue_path": o.OutputQueue},
		}},
	}
}

func pageKeeper() node {
	return node{
		"computation_class_name": transformClass,
		"input_stream_ids":       []string{flow.OrdersStream},
		"output_stream_ids":      []string{flow.PagesStream},
		"group_by_schema":        keyOf("farm_hash(host, page)", flow.PageSchema().Columns[:2]),
		"required_resource_ids":  onWorkers(),
		"parameters":             node{"internal_states": []string{flow.PageStateName}},
	}
}

func keyOf(hash string, columns []flowrow.Column) []flowrow.Column {
	return append([]flowrow.Column{{Name: "hash", Type: "uint64", Required: true, Expression: hash}}, columns...)
}

func onWorkers() node { return node{managerName: node{"worker": true, "controller": false}} }

// partitions gives each worker as many as the others, and enough for the hosts' timers.
func partitions(hosts, workers, rowsPerBatch int) int {
	workers = min(max(workers, 1), maxPartitions)
	round := workers * epochsPerRound * rowsPerBatch
	return min(workers*max((hosts+round-1)/round, partitionsPerWorker), maxPartitions)
}

// rowsPerBatch bounds the states in a call, which has up to this many messages and
// as many timers, each of which may bring another host's whole backlog. They get
// half of gRPC's limit, since reading all of it would near the call's deadline.
func rowsPerBatch(maxBacklog int64) int {
	const flowDefault = 1000
	return int(min(companion.MaxMessageBytes/2/(2*maxBacklog), flowDefault))
}
