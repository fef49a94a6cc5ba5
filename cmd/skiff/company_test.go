package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/backups"
	"github.com/skiff/skiff/internal/lab/outside"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/link"
)

func TestWrongSettingsOfOutsideServicesStopTheStart(t *testing.T) {
	t.Parallel()
	s := newShell(t, "SKIFF_OIDC_CLIENT_SECRET=secret")
	s.write("file", "")
	const oidc = "--oidc-issuer https://127.0.0.1:1 --oidc-client-id skiff "
	const acme = "--acme-email it@example.com --acme-directory https://127.0.0.1:1/dir "
	wrong := map[string]string{
		"--oidc-client-id skiff":                           "need --oidc-issuer",
		"--oidc-issuer https://127.0.0.1:1":                "needs --oidc-client-id",
		"--oidc-issuer http://id.example":                  "http is only for this machine",
		oidc + "--oidc-roles it=boss":                      "write GROUP=ROLE",
		oidc + "--oidc-sign-in-ttl never":                  "such as 8h",
		oidc + "--auth-header X-User":                      "can't be used together",
		"--auth-header X-User --trusted-proxies 0.0.0.0/0": "can't trust every address",
		"--backup-to s3:/bucket":                           "s3://BUCKET/PREFIX",
		"--passwords off":                                  "needs another way to sign in",
		"--auth-header X-User":                             "needs --trusted-proxies",
		acme:                                               "needs a --public-url that starts with https://",
		acme + "--public-url https://127.0.0.1":            "has to be a name",
		acme + "--acme-ca file":                            "has no certificate in PEM",
		"--acme-email nobody":                              "name@example.com",
		"--acme-ca file":                                   "need --acme-email",
		"--http-listen 127.0.0.1:0":                        "leads to HTTPS",
		"--webhook-networks 10.0.0.0/33":                   "no address or range",
		"--backup-every 1h":                                "need --backup-to",
		"--backup-to folder --backup-every 0":              "flag: write a time such as 8h",
		"--backup-to file/below":                           "not a directory",
		"--backup-to folder --backup-keep 0":               "1 or more",
		"--backup-to gs://bucket":                          "s3://BUCKET/PREFIX",
		"--backup-to s3://bucket":                          "needs AWS_ACCESS_KEY_ID",
	}
	for flags, cause := range wrong {
		s.fail(cause, strings.Fields("serve "+flags)...)
	}
	assert.NoDirExists(t, filepath.Join(s.folder, "skiff-data"))
}

func TestWebhooksAreManagedFromTheShell(t *testing.T) {
	t.Parallel()
	n := testcluster.Start(t, 1, outside.AllowLoopback).Nodes[0]
	s := adminShell(t, n)
	receiver := outside.StartReceiver(t)

	var hook client.Webhook
	require.NoError(t, json.Unmarshal([]byte(s.succeed("webhook", "create", receiver.URL, "--events", "link.created", "--json")), &hook))
	assert.Contains(t, s.succeed("webhook", "test", hook.ID), "The test has arrived: 200")
	assert.NoError(t, receiver.Await(1)[0].Verify(hook.Secret))

	receiver.Answer(func(_ outside.Post, w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no\x1b[2J", http.StatusGone)
	})
	s.fail("answered 410", "webhook", "test", hook.ID)
	failures := s.succeed("webhook", "deliveries", hook.ID, "--failures")
	assert.Contains(t, failures, "answered 410")
	assert.NotContains(t, failures, "\x1b")
	assert.Contains(t, s.succeed("webhook", "list"), "failing")
	assert.Regexp(t, `(?s)Paused +yes.*Secret +whsec_`, s.succeed("webhook", "edit", hook.ID, "--paused", "--new-secret"))
	assert.Regexp(t, `secret.*changed`, s.succeed("audit", "--kind", "webhook"))
	s.succeed("webhook", "delete", hook.ID)
	s.fail("no such webhook", "webhook", "show", hook.ID)
}

func TestRestoreReadsTheNewestBackupOfABucket(t *testing.T) {
	bucket := outside.StartBucket(t)
	const place = "s3://" + outside.BucketName + "/links"
	n := testcluster.StartOneShard(t, 1).Nodes[0]
	n.MakeLink(testcluster.AdminKey, client.NewLink{})
	n.Stop()
	n.Settings.Backups = backups.Settings{To: place, Every: link.Lifetime(time.Hour), Keep: 1}
	n.Start()
	testcluster.Eventually(t, func() error {
		if keys := bucket.Keys(); len(keys) != 1 || !strings.HasSuffix(keys[0], ".backup") {
			return fmt.Errorf("the bucket has %v", keys)
		}
		return nil
	})

	isOther := func(variable string) bool { return !strings.HasPrefix(variable, "AWS_") }
	s := newShell(t, slices.DeleteFunc(os.Environ(), isOther)...)
	assert.Contains(t, s.succeed("restore", place, "--data", "restored"), "Restored 1 link")
}
