package dashboard

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// A form that is sent after its sign-in has ended is not lost. The sign-in page carries it in a hidden field, and afterwards
// the visitor gets it back. It is never carried out unseen, as somebody else may be the one who signs in.

const (
	unsentField = "unsent"
	// maxUnsentBytes leaves room for the rest of a sign-in, within the usual limit of a form.
	maxUnsentBytes = 128 << 10
	// retypeField stands for a password, which no page may repeat.
	retypeField = "retype_password"
)

// linkFormPaths are where the forms of links go.
var linkFormPaths = []string{"/-/", "/-/link/edit"}

// packUnsent gives a posted form as one text, or "" if it can't be kept.
func packUnsent(req *request) string {
	if req.r.Method != http.MethodPost || req.isUpload() {
		return ""
	}
	// The body is still unread if the sign-in had ended before the request came.
	if req.r.PostForm == nil {
		release := req.Intake.CountBody(req.w, req.r, link.Nobody)
		defer release()
		if req.parseForm(maxUnsentBytes) != nil {
			return ""
		}
	}

	typed := maps.Clone(req.r.PostForm)
	if typed.Get("password") != "" {
		if !slices.Contains(linkFormPaths, req.r.URL.Path) {
			return ""
		}
		typed.Del("password")
		typed.Set(retypeField, "yes")
	}
	typed.Del("current_password")
	typed.Del("repeated_password")

	encoded := typed.Encode()
	if len(typed) == 0 || len(encoded) > maxUnsentBytes {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString([]byte(encoded))
}

// unpackUnsent is the reverse of packUnsent. It gives nil if there is no form.
func unpackUnsent(packed string) url.Values {
	encoded, err := base64.RawURLEncoding.DecodeString(packed)
	if err != nil || packed == "" {
		return nil
	}
	typed, err := url.ParseQuery(string(encoded))
	if err != nil {
		return nil
	}
	return typed
}

// showUnsent gives a form back to a visitor who has just signed in. The action is the address that it was sent to.
func showUnsent(req *request, sessionToken string, action *url.URL, typed url.Values) error {
	actor, err := req.UseCases.Authenticator.Authenticate(account.HashSession(sessionToken))
	if err != nil {
		return err
	}
	req.by.Actor = actor

	// From here on, the request stands for the one that was not carried out.
	req.r.URL = action
	req.r.PostForm = typed
	req.r.Form = action.Query()
	maps.Copy(req.r.Form, typed)
	req.notice = notices["resumed"]

	f := newForm(typed)
	if typed.Has(retypeField) {
		f.Blamed = "password"
		f.Mistake = "Type the password again, as it was not kept."
	}
	switch action.Path {
	case "/-/":
		return renderLinks(req, f, nil)
	case "/-/link/edit":
		found, err := managedLink(req)
		if err != nil {
			return err
		}
		return renderLinkForm(req, found, f, nil)
	}

	req.notice = notice{}
	// Whatever asks before it removes something has to ask this visitor too.
	typed.Del("confirmed")
	return askToConfirm(req, question{
		Title:  "Send the form now?",
		Text:   "Your sign-in had ended, so it has not been carried out yet.",
		Action: action.RequestURI(),
		Button: "Send it",
		Back:   cmp.Or(pageOfAction[action.Path], action.RequestURI()),
	})
}
