package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/skiff/skiff/internal/lab/testcluster"
)

func TestBench(t *testing.T) {
	c := testcluster.StartOneShard(t, 3)
	s := adminShell(t, c.Nodes[0])
	// The file starts with a byte-order mark, and nothing listens on the server that it names.
	s.write("workload", "\ufeffservers=http://"+c.Address()+`/
recordcount=200
operationcount=400
readproportion=0.5
insertproportion=0.5
requestdistribution=latest
dataintegrity=true`)
	var servers []string
	for _, n := range c.Nodes {
		servers = append(servers, n.Settings.PlainListen)
	}
	bench := []string{"bench", "--workload", "workload", "--servers", strings.Join(servers, ",")}

	s.fail("400 requests failed", "bench", "--workload", "workload")
	s.fail("skiff dataset --records 200", bench...)
	s.write("links.csv", s.succeed("dataset", "--records", "200"))
	s.succeed("import", "links.csv")
	assert.Contains(t, s.succeed(append(bench, "--log", "client.log", "--plot", "plot.svg")...), "0 failed")
	assert.Contains(t, s.read("client.log"), "[INSERT], Return=OK, ")
	assert.Contains(t, s.read("plot.svg"), "<svg")

	leader := c.Settle()
	leader.Stop()
	s.fail("requests failed", bench...)
	assert.Contains(t, s.succeed(append(bench, "--failover", "--json")...), `"failed": 0`)
}
