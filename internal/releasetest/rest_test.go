package releasetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const problemType = "application/problem+json"

// restLister lists an OpenAPI document. It calls a field by its path in the body, such as "$.links[].alias". The names
// of the schemas follow those of Go types, and are in no request or answer.
type restLister struct {
	facts    facts
	document document
}

func listREST(t *testing.T, openAPI []byte) facts {
	lister := restLister{facts: facts{}}
	require.NoError(t, json.Unmarshal(openAPI, &lister.document))

	for route, operations := range lister.document.Paths {
		for method, operation := range operations {
			subject := strings.ToUpper(method) + " " + route
			lister.facts.add("%s is the operation %s", subject, operation.OperationID)
			lister.listCredentials(subject, operation)
			lister.listRequest(subject, operation)
			lister.listAnswers(subject, operation)
		}
	}
	return lister.facts
}

func (l restLister) listCredentials(subject string, operation operation) {
	for _, way := range operation.Security {
		for name := range way {
			scheme := l.document.Components.SecuritySchemes[name]
			l.facts.add("%s takes the credential %s", subject, cmp.Or(scheme.Name, scheme.Scheme))
		}
	}
}

func (l restLister) listRequest(subject string, operation operation) {
	var required []string
	for _, parameter := range operation.Parameters {
		name := parameter.In + " " + parameter.Name
		l.walk(subject+" "+name, parameter.Schema, nil, l.listRequestValue)
		// A parameter that may be repeated also takes a single value.
		if parameter.Schema.Items != nil {
			l.walk(subject+" "+name, parameter.Schema.Items, nil, l.listRequestValue)
		}
		if parameter.Required {
			required = append(required, name)
		}
	}

	for mediaType, content := range operation.RequestBody.Content {
		l.facts.add("%s request is %s", subject, mediaType)
		l.walk(subject+" request $", content.Schema, nil, l.listRequestValue)
	}
	if operation.RequestBody.Required {
		required = append(required, "body")
	}
	l.facts.addOnly(subject+" requires", required)
}

func (l restLister) listAnswers(subject string, operation operation) {
	for status, response := range operation.Responses {
		l.facts.add("%s answers %s", subject, status)
		for mediaType, content := range response.Content {
			l.facts.add("%s answers %s as %s", subject, status, mediaType)

			body := fmt.Sprintf("%s answers %s $", subject, status)
			if mediaType == problemType {
				body = "problem $" // All errors have the same fields, which would otherwise be most of the list.
			}
			l.walk(body, content.Schema, nil, l.listAnswerValue)
		}
	}
}

// listRequestValue lists what a client may send. A later release may accept more, and require less.
func (l restLister) listRequestValue(subject string, value *schema) {
	for _, jsonType := range value.Type {
		l.facts.add("%s accepts %s", subject, jsonType)
	}
	for _, choice := range value.Enum {
		l.facts.add("%s may be %s", subject, choice)
	}
	if value.Default != nil {
		l.facts.add("%s defaults to %s", subject, value.Default)
	}
	if slices.Contains(value.Type, "object") {
		l.facts.addOnly(subject+" requires", value.Required)
	}
}

// listAnswerValue lists what a client may rely on. A later release may not give a field another type, not even null.
func (l restLister) listAnswerValue(subject string, value *schema) {
	l.facts.addOnly(subject+" is", value.Type)
	for _, choice := range value.Enum {
		l.facts.add("%s may be %s", subject, choice)
	}
	for _, field := range value.Required {
		l.facts.add("%s.%s is always there", subject, field)
	}
}

// walk calls list for a value and for all values within it. Enclosing has the references that led here, so that the
// walk ends at a schema that contains itself.
func (l restLister) walk(subject string, value *schema, enclosing []string, list func(string, *schema)) {
	if value == nil || slices.Contains(enclosing, value.Ref) {
		return
	}
	if value.Ref != "" {
		referred := l.document.Components.Schemas[path.Base(value.Ref)]
		l.walk(subject, referred, append(enclosing, value.Ref), list)
		return
	}

	list(subject, value)
	l.walk(subject+"[]", value.Items, enclosing, list)
	for name, field := range value.Properties {
		l.walk(subject+"."+name, field, enclosing, list)
	}
}

func TestChangesToABody(t *testing.T) {
	// The one operation has the schema as both its request and its answer.
	listWith := func(body string) facts {
		const layout = `{"paths": {"/x": {"post": {"requestBody": %[1]s, "responses": {"200": %[1]s}}}}}`
		content := `{"content": {"application/json": {"schema": {"type": "object", ` + body + `}}}}`
		return listREST(t, fmt.Appendf(nil, layout, content))
	}
	released := listWith(`"properties": {"a": {"type": "string"}}`).sorted()

	tests := map[string]struct {
		body    string
		missing []string
	}{
		"a new optional field": {
			body: `"properties": {"a": {"type": "string"}, "b": {"type": "string"}}`,
		},
		"a new required field": {
			body:    `"properties": {"a": {"type": "string"}, "b": {"type": "string"}}, "required": ["b"]`,
			missing: []string{"POST /x request $ requires only:"},
		},
		"a field that becomes required": {
			body:    `"properties": {"a": {"type": "string"}}, "required": ["a"]`,
			missing: []string{"POST /x request $ requires only:"},
		},
		"a field that may become null": {
			body:    `"properties": {"a": {"type": ["string", "null"]}}`,
			missing: []string{"POST /x answers 200 $.a is only: string"},
		},
		"a removed field": {
			body:    `"properties": {}`,
			missing: []string{"POST /x answers 200 $.a is only: string", "POST /x request $.a accepts string"},
		},
	}
	for name, test := range tests {
		assert.Equal(t, test.missing, listWith(test.body).missing(released), name)
	}
}
