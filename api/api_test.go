package api_test

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

const (
	admin  = testcluster.AdminKey
	target = testcluster.Target
)

var (
	redirected = testcluster.Reply{Status: http.StatusFound, Body: target}
	missing    = testcluster.Reply{Status: http.StatusNotFound}
	locked     = testcluster.Reply{Status: http.StatusUnauthorized}
)

// call sends a request such as "POST links" as a shell would: with no Content-Type.
func call(
	t *testing.T, n *testcluster.Node, key, request, body string, headers ...string,
) (testcluster.Reply, http.Header) {
	method, path, _ := strings.Cut(request, " ")
	if key != "" {
		headers = append(headers, "Authorization", "Bearer "+key)
	}
	return testcluster.Send(t, method, n.Web("api/v1/"+path), strings.NewReader(body), headers...)
}

// statusOf gives the status behind a client's error. That is 200 for no error, and 0 if there was no answer.
func statusOf(err error) int {
	if err == nil {
		return http.StatusOK
	}
	if problem, isProblem := errors.AsType[*client.Problem](err); isProblem {
		return problem.Status
	}
	return 0
}

func assertRefused(t *testing.T, status int, cause string, err error) {
	t.Helper()
	assert.Equal(t, status, statusOf(err), err)
	assert.ErrorContains(t, err, cause)
}

// together spreads attempts over the nodes at the same moment, and counts their statuses.
func together(c *testcluster.Cluster, attempts int, attempt func(*testcluster.Node) int) map[int]int {
	var mu sync.Mutex
	var running sync.WaitGroup
	counts := map[int]int{}
	for i := range attempts {
		running.Go(func() {
			status := attempt(c.Nodes[i%len(c.Nodes)])
			mu.Lock()
			defer mu.Unlock()
			counts[status]++
		})
	}
	running.Wait()
	return counts
}

// These are for a test that waits with testify.
const (
	patience  = 30 * time.Second
	pollEvery = 20 * time.Millisecond
)
