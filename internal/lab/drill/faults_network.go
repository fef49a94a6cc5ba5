package drill

import (
	"context"
	"time"
)

// These bound the delay of slow links.
const (
	minDelayMillis = 10
	maxDelayMillis = 80
)

// isolate cuts the victim off from all other nodes.
func isolate(ctx context.Context, in *injector, victim int) error {
	cutOffForAWhile(ctx, in, victim, in.isolationOf(victim))
	return nil
}

func (in *injector) isolationOf(victim int) conditions {
	var harm conditions
	for _, other := range in.cluster.membersExcept(victim) {
		harm.blockedCalls[victim][other] = true
		harm.blockedCalls[other][victim] = true
	}
	return harm
}

// mute blocks the connections that the victim opens.
func mute(ctx context.Context, in *injector, victim int) error {
	var harm conditions
	for _, other := range in.cluster.membersExcept(victim) {
		harm.blockedCalls[victim][other] = true
	}
	cutOffForAWhile(ctx, in, victim, harm)
	return nil
}

// deafen blocks the connections that are opened to the victim.
func deafen(ctx context.Context, in *injector, victim int) error {
	var harm conditions
	for _, other := range in.cluster.membersExcept(victim) {
		harm.blockedCalls[other][victim] = true
	}
	cutOffForAWhile(ctx, in, victim, harm)
	return nil
}

// leaveUnanswered delivers what the victim sends, and nothing that is sent to it.
func leaveUnanswered(ctx context.Context, in *injector, victim int) error {
	var harm conditions
	for _, other := range in.cluster.membersExcept(victim) {
		harm.blockedBytes[other][victim] = true
	}
	cutOffForAWhile(ctx, in, victim, harm)
	return nil
}

// cutLink parts the leader from one follower. Both still reach the third node.
func cutLink(ctx context.Context, in *injector) error {
	victim := in.pickFollower()
	leader := in.leader()
	var harm conditions
	harm.blockedCalls[victim][leader] = true
	harm.blockedCalls[leader][victim] = true
	cutOffForAWhile(ctx, in, victim, harm)
	return nil
}

func slowLinks(ctx context.Context, in *injector) error {
	millis := minDelayMillis + in.random.IntN(maxDelayMillis-minDelayMillis+1)
	in.expect(allNodes(Everything))
	imposeForAWhile(ctx, in, conditions{delay: time.Duration(millis) * time.Millisecond})
	return nil
}

// cutOffForAWhile imposes conditions under which the victim may have no quorum, while the others have one.
func cutOffForAWhile(ctx context.Context, in *injector, victim int, harm conditions) {
	in.expect(allNodes(Everything).except(victim, HeldLinks))
	imposeForAWhile(ctx, in, harm)
}

func imposeForAWhile(ctx context.Context, in *injector, harm conditions) {
	in.network.setConditions(harm)
	in.letFaultLast(ctx)
	in.network.setConditions(conditions{})
}
