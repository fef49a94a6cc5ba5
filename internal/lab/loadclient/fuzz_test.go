package loadclient

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

// A workload that is accepted can be run.
func FuzzWorkload(f *testing.F) {
	f.Add("recordcount=20\nreadproportion=0,95\ninsertproportion : 0.05\n" +
		"servers=a:1,\\\r\n b:2\nrequestdistribution=Latest")
	f.Fuzz(func(t *testing.T, text string) {
		w, err := parseWorkload(text)
		if err != nil {
			t.Skip()
		}
		require.Positive(t, w.Reads+w.Inserts)
		require.True(t, w.Reads == 0 || w.Records > 0)
		require.Contains(t, []Distribution{Uniform, Hotspot, Zipfian, Latest}, w.Distribution)
	})
}

// An answer that the client reads by itself is one that net/http reads the same way.
func FuzzUsualAnswer(f *testing.F) {
	const usual = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 4\r\n\r\nabc\n"
	_, _, isUsual := parseUsualAnswer([]byte(usual))
	require.True(f, isUsual)
	f.Add([]byte(usual))
	f.Add([]byte("HTTP/1.1 201 Created\r\nDate: x\nConnection: close\r\nContent-Length: 0\r\n\r\n"))
	f.Add([]byte("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n0\r\n\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		status, body, isUsual := parseUsualAnswer(data)
		if !isUsual {
			return
		}
		response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(data)), nil)
		require.NoError(t, err)
		defer response.Body.Close()
		wanted, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, response.StatusCode, status)
		require.Equal(t, string(wanted), string(body))
		require.False(t, response.Close)
	})
}
