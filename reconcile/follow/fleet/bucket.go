package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	replicas = cmp.Or(l.config.Replicas, replicas)
	_, err := l.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: "KV_" + l.config.Bucket, Subjects: []string{"$KV." + l.config.Bucket + ".>"},
		MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, MaxAge: retention, MaxMsgSize: maxEntry + 1<<10, // with headers
		DenyDelete: true, DenyPurge: true, Replicas: replicas, MaxBytes: int64(l.config.BucketMiB) << 20,
	})
	if err == nil || errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil
	}
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	if !refused {
		return fmt.Errorf("cannot make the bucket %s: %s", l.config.Bucket, l.explain(err).Error())
	}
	return fmt.Errorf("cannot make the bucket %s (%d MiB, replicas = %d): the server says %q%s",
		l.config.Bucket, l.config.BucketMiB, replicas, refusal.Description, adviceFor(refusal.ErrorCode, replicas))
}

// The server's error codes that the library has no names for.
const (
	codeAccountResources jetstream.ErrorCode = 10002
	codeNoPeers          jetstream.ErrorCode = 10005
	codeResources        jetstream.ErrorCode = 10023
	codeTooManyStreams   jetstream.ErrorCode = 10027
	codeStorage          jetstream.ErrorCode = 10047
	codeNotClustered     jetstream.ErrorCode = 10074
	codeStoreFailed      jetstream.ErrorCode = 10077
	codeNoTier           jetstream.ErrorCode = 10120
	codeStreamTooLarge   jetstream.ErrorCode = 10122
)

// adviceFor is what to add to the server's refusal of a bucket.
func adviceFor(code jetstream.ErrorCode, replicas int) string {
	const fewerReplicas = "set fleet.replicas = 1"
	switch {
	case code == codeTooManyStreams:
		return "; delete another of the account's streams, or raise its limit"
	case (code == codeNoTier || code == codeNotClustered) && replicas > 1:
		return "; " + fewerReplicas
	case !slices.Contains([]jetstream.ErrorCode{codeAccountResources, codeNoPeers, codeResources, codeStorage, codeStreamTooLarge}, code):
		return ""
	case replicas > 1:
		return "; lower fleet.bucket_mib, " + fewerReplicas + ", or raise the server's or account's storage limit"
	}
	return "; lower fleet.bucket_mib, or raise the server's or account's storage limit"
}

// HowToEnlarge is the fix for a bucket that is full. The documented permissions let no host change it.
func HowToEnlarge(bucket string) string {
	return fmt.Sprintf("have an administrator run `nats stream edit KV_%s --max-bytes BYTES`, or move some hosts to another fleet.bucket", bucket)
}

// explainWrite gives the cause and the fix when a write is refused for lack of room.
func (l *link) explainWrite(err error) error {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	switch {
	case refused && refusal.ErrorCode == codeStoreFailed && strings.Contains(refusal.Description, "maximum bytes"):
		return fmt.Errorf("the bucket %s is full: %s", l.config.Bucket, HowToEnlarge(l.config.Bucket))
	case refused && (refusal.ErrorCode == codeAccountResources || refusal.ErrorCode == codeResources):
		return fmt.Errorf("the server says %q: free some of the account's or server's storage, or raise its limit", refusal.Description)
	}
	return err
}

// isRevisionConflict reports whether a write was refused because the key is not at the revision expected.
func isRevisionConflict(err error) bool { return errors.Is(err, jetstream.ErrKeyRevisionMismatch) }
