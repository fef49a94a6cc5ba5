package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/skiff/skiff/client"
)

var (
	errPasswordUnknown = errors.New("the link has one, but the file does not give it; write it into that cell")
	errNotServed       = errors.New("the other service did not serve the link")
	errForeignHash     = errors.New("only Skiff's own can be checked; " +
		"give the password itself, in a column named password")
)

// hiddenPassword matches what other services write in place of a password. Taken for one, it would lock out those who
// know the real password, and let in those who have seen the file.
var hiddenPassword = regexp.MustCompile(`^(` + strings.Join([]string{
	`\$[\w-]+\$.*`,              // $2a$10$..., $argon2id$...
	`\{[A-Za-z][\w-]+\}\S{16,}`, // {SSHA}..., {bcrypt}...
	`[\w-]+([:$][^:$\s]+)*[:$]\d{4,}([:$][^:$\s]+){2,}`,                       // a name, rounds, a salt and a hash, as of Sink and Django
	`(?i:sink-pwd|pbkdf2|[bs]crypt|argon2|sha-?\d|md5)[\w-]*[:$]\S{8,}`,       // sha256:..., and others that name their kind
	`(\S+[:$.]|\*)?[[:xdigit:]]{32,}([:$.]\S+)?`,                              // hexadecimal, perhaps with a salt
	`(\S+[:$.])?([\w+/-]{43}=|[\w+/-]{86}==)`,                                 // 32 or 64 bytes in Base64
	`[*•●]+|[\[<(](?i:redacted|hidden|masked|filtered)[\]>)]|__\w*MASKED__.*`, // masks
}, "|") + `)$`)

// openStatuses are those in which the other service redirected every visitor.
var openStatuses = []string{
	"active", "enabled", "live", "public", "published", "archived", "ok",
	"on", "true", "yes", "1",
	"200", "301", "302",
}

// setProtection reads a cell that may limit who opens a link, and passes over any other. A value that it can't
// understand makes the row invalid, and never public.
func (d *draft) setProtection(meaning column, cell string, l *layout) error {
	var err error
	switch meaning {
	case visibilityColumn:
		err = d.setVisibility(cell)
	case privateColumn:
		err = d.setPrivateFlag(cell)
	case publicColumn:
		err = d.setPublicFlag(cell)
	case statusColumn:
		err = d.setStatus(cell)
	case bannedColumn:
		err = checkNotBanned(cell)
	case disabledAtColumn:
		err = errNotServed
	case allowedUsersColumn:
		d.AllowedUsers = parseList(cell)
	case passwordColumn:
		err = d.setPassword(cell)
	case passwordHashColumn:
		if !l.isExport() {
			return errForeignHash
		}
		d.PasswordHash = cell
	case maxVisitsColumn:
		d.MaxVisits, err = parseCount(cell)
	case visitsUsedColumn:
		d.VisitsUsed, err = parseCount(cell)
	}
	return err
}

func (d *draft) setVisibility(cell string) error {
	switch strings.ToLower(cell) {
	case "private":
		d.Visibility = client.Private
	case "public":
		d.markPublic()
	case "members":
		// Another column may have made the link private, which is stricter.
		if d.Visibility != client.Private {
			d.Visibility = client.Members
		}
	default:
		return fmt.Errorf("%.40q is neither public nor private, nor members", cell)
	}
	return nil
}

func (d *draft) setPrivateFlag(cell string) error {
	isPrivate, err := parseBool(cell)
	if err != nil {
		return err
	}
	if isPrivate {
		d.Visibility = client.Private
	}
	return nil
}

func (d *draft) setPublicFlag(cell string) error {
	isPublic, err := parseBool(cell)
	if err != nil {
		return err
	}
	if isPublic {
		d.markPublic()
	} else {
		d.Visibility = client.Private
	}
	return nil
}

// markPublic makes the link public, unless another column has made it private.
func (d *draft) markPublic() {
	if d.Visibility == "" {
		d.Visibility = client.Public
	}
}

// setStatus refuses a link that the other service did not serve, such as a "paused" one.
func (d *draft) setStatus(cell string) error {
	status := strings.ToLower(cell)
	if status == "private" {
		d.Visibility = client.Private
		return nil
	}
	if !slices.Contains(openStatuses, status) {
		return fmt.Errorf("%w, which is %.40q", errNotServed, cell)
	}
	return nil
}

func checkNotBanned(cell string) error {
	isBanned, err := parseBool(cell)
	if err != nil {
		return err
	}
	if isBanned {
		return errNotServed
	}
	return nil
}

// setPassword reads a cell that holds either the password, or only a yes or no for whether the link has one.
func (d *draft) setPassword(cell string) error {
	if hiddenPassword.MatchString(cell) {
		return errPasswordUnknown
	}
	hasPassword, err := parseBool(cell)
	isYesOrNo := err == nil
	switch {
	case !isYesOrNo:
		d.password = cell
	case hasPassword:
		return errPasswordUnknown
	}
	return nil
}
