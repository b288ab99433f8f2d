package usage

import (
	"context"

	"reconciler/resources/prices"
)

// The tests use the real tools' formats, whose packages import this one.

const (
	MaxLine   = maxLine
	BatchSize = batchSize
)

func (s *Session) Update(ctx context.Context, table *prices.Table) (Summary, error) {
	return s.update(ctx, new(buffers), table)
}

// ReadLine gives a line to each of a tool's formats, and returns the responses.
func ReadLine(formats Formats, tool string, line []byte) (responses []Response) {
	for _, f := range formats.of(tool) {
		if f.Line != nil {
			f.Line(&Reader{file: file{format: f}, emit: func(r Response) { responses = append(responses, r) }}, line)
		}
	}
	return responses
}
