package flowsim

import (
	"context"
	"errors"
	"time"

	"github.com/urlflow/urlflow/internal/companion/pb"
	"github.com/urlflow/urlflow/internal/flowrow"
	"github.com/urlflow/urlflow/internal/yson"
)

// job serves one partition on one companion, until either changes.
type job struct {
	caller   caller
	pipeline *pipeline
	id       *pb.TGuid
	// The worker picks these numbers, so each job has its own.
	inputSpecID, outputSpecID int64

	info *pb.TJobInfo
	// told is what info was made from.
	told orders
}

// put starts the job, or changes its dynamic spec.
func (j *job) put(ctx context.Context, o orders) error {
	var failures error
	encode := func(v any) []byte {
		data, err := yson.MarshalFormat(v, yson.FormatBinary)
		failures = errors.Join(failures, err)
		return data
	}
	describe := func(s stream, specID int64) *pb.TStream {
		schema := flowrow.Schema{Strict: new(true), Columns: s.schema.Columns}
		return &pb.TStream{StreamId: &s.id, StreamSpecId: &specID, Schema: encode(schema)}
	}
	j.told, j.info = o, &pb.TJobInfo{
		Spec:        encode(j.pipeline.static),
		DynamicSpec: encode(merged(o.settings.over(j.pipeline.dynamic), document{"draining": o.draining})),
		Streams:     []*pb.TStream{describe(j.pipeline.input, j.inputSpecID), describe(j.pipeline.output, j.outputSpecID)},
	}
	if failures != nil {
		return failures
	}
	return j.caller.putJob(ctx, &pb.TReqPutJob{RequestId: newGUID(), JobId: j.id, ComputationId: &j.pipeline.id, JobInfo: j.info})
}

func (j *job) request(b batch) *pb.TReqProcessBatch {
	now := new(uint64(time.Now().Unix()))
	req := &pb.TReqProcessBatch{RequestId: newGUID(), JobId: j.id, ComputationId: &j.pipeline.id}
	for _, m := range b.messages {
		req.Messages = append(req.Messages, &pb.TExtendedMessage{
			Key:     []byte(m.key),
			Message: &pb.TMessage{MessageId: &m.id, SystemTimestamp: now, EventTimestamp: now, Payload: m.payload, StreamSpecId: &j.inputSpecID},
		})
	}
	for _, t := range b.timers {
		req.Timers = append(req.Timers, &pb.TTimer{
			MessageId: &t.id, SystemTimestamp: now, EventTimestamp: now,
			StreamId: []byte(t.stream), Key: []byte(t.key), TriggerTimestamp: &t.trigger,
		})
	}
	for _, name := range j.pipeline.Parameters.States {
		state := &pb.TState{Name: &name}
		for id, value := range b.states {
			if id.name == name {
				state.StateItems = append(state.StateItems, &pb.TStateItem{Key: []byte(id.key), Reset_: new(false), State: value})
			}
		}
		if len(state.StateItems) > 0 {
			req.InternalStates = append(req.InternalStates, state)
		}
	}
	return req
}

// process sends the request for a batch and judges the response. It also returns the request that was answered.
func (j *job) process(ctx context.Context, b batch, req *pb.TReqProcessBatch) (*pb.TReqProcessBatch, changes, error) {
	req, data, err := j.caller.processBatch(ctx, req, j.info)
	if err != nil {
		return nil, changes{}, err
	}
	c, err := j.pipeline.judge(b, j.outputSpecID, data)
	return req, c, err
}
