package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// retention is how long a bucket that we make keeps a silent host.
const retention = 24 * time.Hour

// ErrNoBucket says that no host has made the bucket yet.
var ErrNoBucket = errors.New("does not exist")

// open finds the bucket, and its state.
func (l *link) open() (jetstream.KeyValue, *jetstream.StreamInfo, error) {
	ctx, cancel := l.requestContext()
	defer cancel()
	bucket, err := l.js.KeyValue(ctx, l.config.Bucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return nil, nil, fmt.Errorf("the bucket %s %w: `reconciler run` or `once` on any host makes it", l.config.Bucket, ErrNoBucket)
	} else if err != nil {
		return nil, nil, err
	}
	info, err := l.probe(bucket)
	return bucket, info, err
}

// probe asks for the bucket's state, which comes with the time on the server's clock.
func (l *link) probe(bucket jetstream.KeyValue) (*jetstream.StreamInfo, error) {
	ctx, cancel := l.requestContext()
	defer cancel()
	status, err := bucket.Status(ctx)
	if err != nil {
		return nil, err
	}
	info := status.(*jetstream.KeyValueBucketStatus).StreamInfo()
	switch {
	case info.TimeStamp.IsZero():
		return nil, errors.New("the server does not tell its time: NATS 2.10 or later is needed")
	case info.Cluster != nil && info.Cluster.Name != "" && info.Cluster.Leader == "":
		return nil, errors.New("the bucket has no leader: too few of the cluster's servers are up")
	}
	return info, nil
}

// create makes the bucket as the stream that it is. The library's own CreateKeyValue allows
// roll-ups, with which one header on a write to a host's own key erases every other host.
func (l *link) create() error {
	ctx, cancel := l.requestContext()
	defer cancel()
	replicas := 1
	if l.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	_, err := l.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: "KV_" + l.config.Bucket, Subjects: []string{"$KV." + l.config.Bucket + ".>"},
		MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, MaxAge: retention, MaxMsgSize: maxEntry + 1<<10, // with headers
		DenyDelete: true, DenyPurge: true, Replicas: cmp.Or(l.config.Replicas, replicas),
	})
	if err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return fmt.Errorf("cannot make the bucket %s: %s", l.config.Bucket, l.explain(err).Error())
	}
	return nil
}

// isRevisionConflict reports whether a write was refused because the key is not at the revision expected.
func isRevisionConflict(err error) bool { return errors.Is(err, jetstream.ErrKeyRevisionMismatch) }
