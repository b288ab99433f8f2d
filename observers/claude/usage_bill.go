package claude

import (
	"bytes"
	"math"

	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/jsonscan"
	"reconciler/resources/prices"
)

// A bill is the usage object of a reply.
type bill struct {
	counts
	searches int32
	tiers    string // as in [fast][us]
	// iterations are the calls that the server made for the reply, other than plain ones of its own model.
	iterations []iteration
	// fallback is the model that answered after another had declined. The reply's counts are its own.
	fallback []byte
	// lastPrompt is the size of the last iteration's prompt. The reply's counts are the sum of several.
	lastPrompt int64
}

type counts struct {
	tokens  usage.Tokens
	counted bool
}

type iteration struct {
	counts
	number      int64
	kind, model []byte
}

// billedApart reports whether the reply's counts leave out an iteration, and returns its model if it names one.
func (b *bill) billedApart(call iteration) (model []byte, apart bool) {
	if string(call.kind) != "message" {
		return call.model, string(call.kind) == "advisor_message" || string(call.kind) == "compaction"
	}
	declined := len(b.fallback) > 0 && !bytes.Equal(call.model, b.fallback)
	if declined && call.tokens.Output == 0 {
		return []byte(string(call.model) + "[" + prices.Declined + "]"), true
	}
	return call.model, declined
}

func (b *bill) decode(d *jsonscan.Decoder) {
	var speed, service, region []byte
	for key := range d.Fields() {
		switch string(key) {
		case "speed":
			speed = d.Text()
		case "service_tier":
			service = d.Text()
		case "inference_geo":
			region = d.Text()
		case "server_tool_use":
			b.searches = int32(min(d.IntField("web_search_requests"), math.MaxInt32))
		case "iterations":
			for i := range d.Items() {
				b.decodeIteration(d, i)
			}
		default:
			b.decodeCount(d, key)
		}
	}
	for _, tier := range [][]byte{speed, service, region} {
		switch string(tier) {
		case "fast", "priority", "batch", "us":
			b.tiers += "[" + string(tier) + "]"
		}
	}
}

func (b *bill) decodeIteration(d *jsonscan.Decoder, number int) {
	call := iteration{number: int64(number)}
	for key := range d.Fields() {
		switch string(key) {
		case "type":
			call.kind = d.Text()
		case "model":
			call.model = d.Text()
		default:
			call.decodeCount(d, key)
		}
	}
	plain, fallback := string(call.kind) == "message", string(call.kind) == "fallback_message"
	if plain || fallback {
		b.lastPrompt = call.tokens.Prompt()
	}
	if fallback {
		b.fallback = call.model
	}
	if !plain || len(call.model) > 0 {
		b.iterations = append(b.iterations, call)
	}
}

func (c *counts) decodeCount(d *jsonscan.Decoder, key []byte) {
	switch string(key) {
	case "input_tokens":
		c.counted = c.counted || d.AtNumber()
		c.tokens.Input = d.Int()
	case "output_tokens":
		c.counted = c.counted || d.AtNumber()
		c.tokens.Output = d.Int()
	case "cache_read_input_tokens":
		c.tokens.CacheRead = d.Int()
	case "cache_creation_input_tokens":
		c.tokens.CacheWrite = d.Int()
	case "cache_creation":
		c.tokens.CacheWrite1h = d.IntField("ephemeral_1h_input_tokens")
	}
}

// keys returns the key of a line's reply, and the one that its id alone gives. Anthropic's ids are unique.
// A gateway may give every reply the same one, so there the key also has Claude's own reference for the
// request or, in older versions, the time of the reply's first line. A fork's copies keep both.
func (l *usageLine) keys(r *usage.Reader) (key, plain usage.Digest) {
	plain = r.Key().Bytes(usage.FirstOf(l.id, l.requestID, l.uuid, l.time))
	if l.sideCall != nil || len(l.id) == 0 {
		return plain, plain
	}
	last := r.Reply
	reply := usage.Reply{Key: plain, ID: plain, Request: plain.Bytes(l.requestID).Bytes(l.requestRef)}
	sameRequest := reply.Request == last.Request
	if bytes.HasPrefix(l.requestID, []byte("req_")) {
		if sameRequest {
			reply.Key = last.Key
		} else if reply.ID == last.ID { // A proxy has replaced only the message's id.
			reply.Key = reply.Request
		}
	} else {
		reply.Line, reply.Prompt = plain.Bytes(l.uuid), l.tokens.Prompt()
		// Tools' results can come between the lines of a reply. Some gateways give the prompt's size only at the end.
		continues := len(l.uuid) > 0 && plain.Bytes(l.parent) == last.Line || last.Prompt == reply.Prompt || last.Prompt == 0
		reply.Key = plain.Bytes(usage.FirstOf(l.requestRef, l.time))
		if sameRequest && continues {
			reply.Key = last.Key
		}
	}
	r.Reply = reply
	return reply.Key, plain
}

// endReply takes a line of the user's. No reply from a gateway goes on after a prompt.
func endReply(r *usage.Reader, line []byte) {
	if r.Reply.Line != 0 && !usage.Mentions(line, `"tool_result"`) && !usage.Mentions(line, `"isMeta":true`) {
		r.Reply = usage.Reply{}
	}
}
