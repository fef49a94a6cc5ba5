package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/skiff/skiff/internal/lab/testcluster"
)

func TestACampaignFromItsSheetToItsResults(t *testing.T) {
	n, s := startSingleNode(t)
	s.write("campaign.csv", "Alias;URL;UTM Source;utm_campaign;Tags\n"+
		"a;https://example.com/?utm_source=old&x=1;poster;spring sale;spring\n"+
		"b;https://example.com/?utm_source=own;;=1+1;spring\n")
	s.succeed("import", "campaign.csv")
	assert.Equal(t, "https://example.com/?utm_source=poster&x=1&utm_campaign=spring+sale", n.Visit("a").Body)
	assert.Equal(t, "https://example.com/?utm_source=own&utm_campaign=%3D1%2B1", n.Visit("b").Body)

	s.succeed("bulk", "edit", "--tag", "spring", "--utm-medium", "print")
	s.succeed("link", "edit", "a", "--utm-campaign", "")
	assert.Equal(t, "https://example.com/?utm_source=poster&x=1&utm_medium=print", n.Visit("a").Body)

	testcluster.Eventually(t, func() error {
		got := s.succeed("analytics", "--by", "utm_campaign", "--csv")
		if strings.TrimSpace(got) != "name,visits\n(none),1\n'=1+1,1\nspring sale,1" {
			return errors.New(got)
		}
		return nil
	})
	overview := s.succeed("analytics", "--days", "7", "--tz", "Asia/Kathmandu", "--tag", "spring")
	assert.Regexp(t, `(?s)Visits +3\n.*DAY +VISITS +BEFORE.*LINK +VISITS\na +2\nb +1\n.*UTM_SOURCE +VISITS\nposter +2`, overview)

	s.fail("Mars", "analytics", "--tz", "Mars")
	s.fail("no link matches", "link", "qr-zip", "codes.zip", "--tag", "absent")
	s.fail("--tag is empty", "analytics", "--tag", "")
}
