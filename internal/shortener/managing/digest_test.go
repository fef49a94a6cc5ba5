package managing

import (
	"encoding/hex"
	"errors"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/skiff/skiff/internal/link"
)

const idempotencyKey = "order-1"

// The expected digests are what released nodes store. If this test fails, a request that is repeated across an upgrade
// would be refused. Mend the code, and never the digests.
func TestDigestsStayAsReleased(t *testing.T) {
	everyField := Draft{
		Fields: Fields{
			URL:          new("https://example.com/?a=<b>&c=é"),
			ExpiresAt:    new(link.Time(4102444800000000)),
			Owner:        new("ada"),
			Title:        new("The \"menu\"\u2028"),
			Tags:         new([]string{"food", "a b"}),
			Private:      new(true),
			Allowed:      new([]string{"bob", "eve"}),
			Password:     new("sesame"),
			MaxVisits:    new(int64(3)),
			Status:       new(307),
			ForwardQuery: new(false),
		},
		Alias:    "menu",
		Strategy: link.Hash,
		Salt:     "salt",
	}
	onlyURL := Draft{Fields: Fields{URL: new("https://example.com/")}}
	emptyValues := Draft{Fields: Fields{Title: new(""), Tags: new([]string{}), Allowed: new([]string(nil))}}
	unreadable := Draft{Unreadable: errors.New("it is no JSON")}

	tests := []struct {
		name   string
		drafts []Draft
		want   string
	}{
		{"every field", []Draft{everyField}, "452ac5ea39729f460e8decd8b05adb24"},
		{"few fields", []Draft{onlyURL}, "3c16048da7d22b3cd65c5df3536fedef"},
		{"a batch", []Draft{everyField, onlyURL, emptyValues, unreadable}, "0a139f91eabd15ae07f8530f9d5c6db9"},
	}
	for _, test := range tests {
		digest := digestOf(idempotencyKey, test.drafts)
		assert.Equal(t, test.want, hex.EncodeToString(digest), test.name)
	}
}

// Two requests that differ only in a field that the digest lacks would be taken for the same one.
func TestEveryFieldOfADraftChangesTheDigest(t *testing.T) {
	ofEmptyDraft := digestOf(idempotencyKey, []Draft{{}})
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Draft]()) {
		// An embedded struct is listed field by field too, and Unreadable and Drawn are nothing that the client said.
		if field.Anonymous || field.Name == "Unreadable" || field.Name == "Drawn" {
			continue
		}
		var draft Draft
		setToSomething(t, reflect.ValueOf(&draft).Elem().FieldByIndex(field.Index))
		digest := digestOf(idempotencyKey, []Draft{draft})
		assert.NotEqual(t, ofEmptyDraft, digest, "add %s to digestedDraft and to digestedFrom", field.Name)
	}
}

// setToSomething gives a variable any value but its zero.
func setToSomething(t *testing.T, value reflect.Value) {
	t.Helper()
	switch {
	case value.Kind() == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		setToSomething(t, value.Elem())
	case value.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
	case value.Kind() == reflect.Array:
		setToSomething(t, value.Index(0))
	case value.Kind() == reflect.String:
		value.SetString("something")
	case value.Kind() == reflect.Bool:
		value.SetBool(true)
	case value.CanInt():
		value.SetInt(1)
	default:
		t.Fatalf("teach this test to set a %s", value.Type())
	}
}
