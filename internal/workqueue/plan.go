package workqueue

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"

	"github.com/nats-io/nats.go"
)

func digest(plan []byte) string { return fmt.Sprintf("%x", sha256.Sum256(plan)) }

// servePlan answers a request, which holds an offset, with as much of the plan from there as fits a message.
func (s *Stream) servePlan(request *nats.Msg) {
	const activity = "sending the plan to a worker"
	offset, err := strconv.Atoi(string(request.Data))
	if err != nil || offset < 0 {
		s.conn.trouble.report(activity, fmt.Errorf("%.20q is no offset", request.Data))
		return
	}
	rest := s.plan[min(offset, len(s.plan)):]
	part := rest[:min(len(rest), partSize(int(s.conn.nats.MaxPayload())))]
	s.conn.trouble.report(activity, request.RespondMsg(newMessage(request.Reply, part)))
}

// requestPlan gets a stream's plan from its coordinator: the whole of it, or an error.
func (c *Conn) requestPlan(ctx context.Context, stream, wantDigest string) ([]byte, error) {
	var plan []byte
	for len(plan) <= MaxResult {
		part, err := c.requestPlanPart(ctx, stream, len(plan))
		if err != nil {
			return nil, err
		}
		if len(part) == 0 {
			break
		}
		plan = append(plan, part...)
	}
	if digest(plan) != wantDigest {
		return nil, fmt.Errorf("the %d bytes that came are not the plan of %s", len(plan), stream)
	}
	return plan, nil
}

func (c *Conn) requestPlanPart(ctx context.Context, stream string, offset int) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, ackWait)
	defer cancel()
	reply, err := c.nats.RequestMsgWithContext(ctx, newMessage(planParts.of(stream), []byte(strconv.Itoa(offset))))
	if err != nil {
		return nil, c.explain(err)
	}
	return reply.Data, nil
}
