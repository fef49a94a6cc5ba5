package dashboard

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/web/front"
)

var referencePage = newPage[referenceView]("reference", "api")

// referenceView is the OpenAPI document, for people.
type referenceView struct {
	Origin     front.Origin
	Paragraphs []string
	Groups     []operationGroup
	Types      []typeView
}

// operationGroup has the operations with one tag.
type operationGroup struct {
	Name       string
	Operations []operationView
}

type operationView struct {
	ID          string
	Method      string
	Path        string
	Summary     string
	Description string
	Inputs      []property
	// Success is the status that comes with Answer, and Failures are the other statuses.
	Success  string
	Answer   property
	Failures []string
}

type typeView struct {
	Name       string
	Properties []property
}

// property is a parameter, a field or an answer.
type property struct {
	Name string
	// Place is where an input goes: the path, the query, the header or the body.
	Place string
	// Type is the type in words, such as "string" or "list of ". If it ends in one of the document's own types, that
	// is left out, and Named has it instead, so that the page can link to it.
	Type     string
	Named    string
	About    string
	Required bool
}

func showReference(req *request) error {
	document := req.Reference
	view := referenceView{
		Origin:     req.Front.Origin(req.r),
		Paragraphs: strings.Split(document.Info.Description, "\n\n"),
	}
	for _, tag := range document.Tags {
		view.Groups = append(view.Groups, viewGroup(document, tag.Name))
	}
	types := document.Components.Schemas.Map()
	for _, name := range sortedKeys(types) {
		view.Types = append(view.Types, typeView{Name: name, Properties: propertiesOf(types[name])})
	}
	return referencePage.show(req, http.StatusOK, view)
}

func viewGroup(document *huma.OpenAPI, tag string) operationGroup {
	group := operationGroup{Name: tag}
	for _, pattern := range sortedKeys(document.Paths) {
		item := document.Paths[pattern]
		for _, op := range []*huma.Operation{item.Post, item.Get, item.Patch, item.Delete} {
			if op != nil && slices.Contains(op.Tags, tag) {
				group.Operations = append(group.Operations, viewOperation(op, document.Components.Schemas))
			}
		}
	}
	return group
}

func viewOperation(op *huma.Operation, types huma.Registry) operationView {
	view := operationView{
		ID:          op.OperationID,
		Method:      op.Method,
		Path:        op.Path,
		Summary:     op.Summary,
		Description: op.Description,
		Inputs:      slices.Concat(parametersOf(op), bodyFieldsOf(op, types)),
	}
	for _, status := range sortedKeys(op.Responses) {
		if strings.HasPrefix(status, "2") {
			view.Success = status
			view.Answer = answerOf(op.Responses[status])
		} else {
			view.Failures = append(view.Failures, status)
		}
	}
	return view
}

func parametersOf(op *huma.Operation) []property {
	var parameters []property
	for _, parameter := range op.Parameters {
		described := describe(parameter.Schema)
		described.Name = parameter.Name
		described.Place = parameter.In
		described.Required = parameter.Required
		parameters = append(parameters, described)
	}
	return parameters
}

func bodyFieldsOf(op *huma.Operation, types huma.Registry) []property {
	if op.RequestBody == nil {
		return nil
	}
	var fields []property
	for _, content := range op.RequestBody.Content {
		if content.Schema == nil || content.Schema.Ref == "" {
			continue
		}
		schema := types.SchemaFromRef(content.Schema.Ref)
		for _, described := range propertiesOf(schema) {
			described.Place = "body"
			described.Required = slices.Contains(schema.Required, described.Name)
			fields = append(fields, described)
		}
	}
	return fields
}

// answerOf describes an answer in JSON by its type, and a file by its content types.
func answerOf(response *huma.Response) property {
	if content := response.Content["application/json"]; content != nil {
		return describe(content.Schema)
	}
	return property{Type: strings.Join(sortedKeys(response.Content), " or ")}
}

// propertiesOf describes the fields of an object: first the required ones, and then the others by name.
func propertiesOf(schema *huma.Schema) []property {
	var names []string
	for _, name := range slices.Concat(schema.Required, sortedKeys(schema.Properties)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return lists.Convert(names, func(name string) property {
		described := describe(schema.Properties[name])
		described.Name = name
		return described
	})
}

// describe fills in what a schema says of a property: its type, and what it is about.
func describe(schema *huma.Schema) property {
	described := property{About: schema.Description}
	switch {
	case schema.Ref != "":
		described.Named = path.Base(schema.Ref)
	case len(schema.OneOf) > 0:
		described.Named = describe(schema.OneOf[0]).Named // The other choice is null.
	case schema.Items != nil:
		item := describe(schema.Items)
		described.Type = "list of " + item.Type
		described.Named = item.Named
	case len(schema.Enum) > 0:
		values := lists.Convert(schema.Enum, func(value any) string { return fmt.Sprint(value) })
		described.Type = strings.Join(values, " | ")
	case schema.Type == huma.TypeString:
		described.Type = cmp.Or(schema.Format, schema.Type)
	default:
		described.Type = schema.Type
	}
	// Huma calls every list nullable, so saying that of a list would only be noise.
	if schema.Nullable && schema.Items == nil {
		described.Type += " or null"
	}
	return described
}

func sortedKeys[V any](m map[string]V) []string {
	return slices.Sorted(maps.Keys(m))
}
