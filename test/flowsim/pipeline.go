package flowsim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/urlflow/urlflow/internal/flowrow"
	"github.com/urlflow/urlflow/internal/yson"
)

const (
	transformClass = "NYT::NFlow::NCompanion::TTransformCompanionComputation"
	managerClass   = "NYT::NFlow::NCompanion::TCompanionManager"
)

// document is a YSON map that is passed on whole, with the keys that mean nothing to a worker.
type document = map[string]any

// config is a pipeline config, with its computations read as S and their dynamic specs as D.
type config[S, D any] struct {
	Spec struct {
		Computations map[string]S `yson:"computations"`
		Streams      map[string]struct {
			Schema flowrow.Schema `yson:"schema"`
		} `yson:"streams"`
		Resources map[string]struct {
			Class      string `yson:"resource_class_name"`
			Parameters struct {
				TimeoutMS int64 `yson:"timeout"`
			} `yson:"parameters"`
		} `yson:"resources"`
	} `yson:"spec"`
	DynamicSpec struct {
		Computations map[string]D `yson:"computations"`
	} `yson:"dynamic_spec"`
}

type computation struct {
	Class          string                 `yson:"computation_class_name"`
	GroupBy        flowrow.Schema         `yson:"group_by_schema"`
	Inputs         []string               `yson:"input_stream_ids"`
	Outputs        []string               `yson:"output_stream_ids"`
	TimerStreams   map[string]timerStream `yson:"timer_streams"`
	Dependencies   map[string][]string    `yson:"streams_dependency"`
	SelfDependency bool                   `yson:"allow_timer_self_dependency"`
	Resources      map[string]struct {
		Worker bool `yson:"worker"`
	} `yson:"required_resource_ids"`
	Parameters struct {
		States []string `yson:"internal_states"`
	} `yson:"parameters"`
}

type timerStream struct {
	TimeType string `yson:"time_type"`
}

// limits is what a worker takes from a computation's dynamic spec.
type limits struct {
	BatchRows  int   `yson:"max_rows_per_batch"`
	BatchBytes int   `yson:"max_bytes_per_batch"`
	BatchMS    int64 `yson:"batch_duration"`
	Timers     int   `yson:"timer_store_count_limit"`
	TimerBytes int   `yson:"timer_store_byte_size_limit"`
	Parameters struct {
		Partitions int `yson:"desired_partition_count"`
	} `yson:"parameters"`
}

func (l limits) withDefaults() limits {
	l.BatchRows, l.BatchBytes = cmp.Or(l.BatchRows, 1000), cmp.Or(l.BatchBytes, 10<<20)
	l.Timers, l.TimerBytes = cmp.Or(l.Timers, 250_000), cmp.Or(l.TimerBytes, 100<<20)
	l.BatchMS, l.Parameters.Partitions = cmp.Or(l.BatchMS, 1000), cmp.Or(l.Parameters.Partitions, 3)
	return l
}

// pipeline is the one computation that a config gives to its companion.
type pipeline struct {
	computation
	id              string
	input, output   stream
	limits          limits
	deadline        time.Duration
	static, dynamic document
}

type stream struct {
	id     string
	schema flowrow.Schema
}

func parsePipeline(text []byte) (*pipeline, error) {
	var typed config[computation, limits]
	var whole config[document, document]
	if err := errors.Join(yson.Unmarshal(text, &typed), yson.Unmarshal(text, &whole)); err != nil {
		return nil, err
	}
	maps.DeleteFunc(typed.Spec.Computations, func(_ string, c computation) bool { return c.Class != transformClass })
	if len(typed.Spec.Computations) != 1 {
		return nil, errors.New("there must be one computation of the class " + transformClass)
	}
	id := slices.Collect(maps.Keys(typed.Spec.Computations))[0]
	p := &pipeline{
		computation: typed.Spec.Computations[id],
		id:          id,
		limits:      typed.DynamicSpec.Computations[id].withDefaults(),
		static:      whole.Spec.Computations[id],
		dynamic:     whole.DynamicSpec.Computations[id],
	}
	if len(p.Inputs) != 1 || len(p.Outputs) != 1 {
		return nil, errors.New("only one input stream and one output stream are simulated")
	}
	p.input = stream{p.Inputs[0], typed.Spec.Streams[p.Inputs[0]].Schema}
	p.output = stream{p.Outputs[0], typed.Spec.Streams[p.Outputs[0]].Schema}
	for name, resource := range typed.Spec.Resources {
		if resource.Class == managerClass && p.Resources[name].Worker {
			p.deadline = time.Duration(cmp.Or(resource.Parameters.TimeoutMS, 10_000)) * time.Millisecond
		}
	}
	if p.deadline == 0 {
		return nil, errors.New("the computation requires no companion manager on its workers")
	}
	return p, errors.Join(p.checkStreams(), p.checkKey())
}

func (p *pipeline) checkStreams() error {
	validID := regexp.MustCompile(`^[0-9A-Za-z_-]+$`)
	for _, id := range slices.AppendSeq([]string{p.id, p.input.id, p.output.id}, maps.Keys(p.TimerStreams)) {
		if !validID.MatchString(id) {
			return fmt.Errorf("%q is not a valid id", id)
		}
	}
	for _, s := range []stream{p.input, p.output} {
		if len(s.schema.Columns) == 0 {
			return fmt.Errorf("the stream %s has no schema", s.id)
		}
		if slices.ContainsFunc(s.schema.Columns, func(c flowrow.Column) bool { return c.Expression != "" }) {
			return fmt.Errorf("the stream %s has a computed column", s.id)
		}
	}
	for id, timers := range p.TimerStreams {
		if timers.TimeType != "current_time" {
			return fmt.Errorf("the timer stream %s does not follow current_time", id)
		}
		if p.dependsOn(id, id) && !p.SelfDependency {
			return fmt.Errorf("the timer stream %s is cyclic", id)
		}
	}
	return nil
}

func (p *pipeline) checkKey() error {
	key := p.GroupBy.Columns
	if len(key) == 0 || key[0].Type != "uint64" || !key[0].Required || key[0].Expression == "" {
		return errors.New("the key must begin with a computed, required uint64")
	}
	for _, column := range key[1:] {
		if i := p.input.schema.Index(column.Name); i < 0 || p.input.schema.Columns[i].Type != column.Type {
			return fmt.Errorf("the key column %s is not in the input with the same type", column.Name)
		}
	}
	return nil
}

// dependsOn reports whether an input of the stream parent may be the parent of an output of child.
func (p *pipeline) dependsOn(child, parent string) bool {
	if parents, ok := p.Dependencies[child]; ok {
		return slices.Contains(parents, parent)
	}
	return child == p.output.id || parent == p.input.id
}

// Settings are entries of a spec's parameters.urlflow.
type Settings map[string]any

// over returns a copy of a computation's spec that has these settings too.
func (s Settings) over(spec document) document {
	if len(s) == 0 {
		return merged(spec, nil)
	}
	parameters, _ := spec["parameters"].(document)
	ours, _ := parameters["urlflow"].(document)
	return merged(spec, document{"parameters": merged(parameters, document{"urlflow": merged(ours, s)})})
}

func merged(base, changes document) document {
	result := document{}
	maps.Copy(result, base)
	maps.Copy(result, changes)
	return result
}
