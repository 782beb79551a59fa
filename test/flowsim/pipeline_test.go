package flowsim

import (
	"strings"
	"testing"
)

const soundConfig = `{spec={
	resources={Manager={resource_class_name="` + managerClass + `"}};
	streams={
		in={schema=[{name=host;type=string};{name=url;type=string}]};
		out={schema=[{name=url;type=utf8;required=%true};{name=size;type=int64}]};
	};
	computations={downloader={
		computation_class_name="` + transformClass + `";
		required_resource_ids={Manager={worker=%true}};
		group_by_schema=[{name=hash;type=uint64;required=%true;expression="farm_hash(host)"};{name=host;type=string;}];
		input_stream_ids=[in]; output_stream_ids=[out];
		timer_streams={tick={time_type=current_time}};
		streams_dependency={tick=[tick;in]}; allow_timer_self_dependency=%true;
		parameters={internal_states=[queue]};
	}};
}}`

func soundPipeline(t *testing.T) *pipeline {
	t.Helper()
	p, err := parsePipeline([]byte(soundConfig))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestUnsoundConfigsAreRefused(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{transformClass, "Other", "one computation"},
		{"worker=%true", "worker=%false", "no companion manager"},
		{"downloader=", `"down loader"=`, "not a valid id"},
		{"out={", "other={", "has no schema"},
		{"type=int64", `type=int64;expression="1"`, "computed column"},
		{"time_type=current_time", "", "current_time"},
		{"allow_timer_self_dependency=%true;", "", "cyclic"},
		{"type=uint64;required=%true", "type=uint64", "required uint64"},
		{"{name=host;type=string;}", "{name=host;type=utf8}", "same type"},
	} {
		_, err := parsePipeline([]byte(strings.Replace(soundConfig, c.old, c.replacement, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q for %q: got %v, want an error with %q", c.replacement, c.old, err, c.want)
		}
	}
}
