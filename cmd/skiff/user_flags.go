package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

// userFlags are the flags of `skiff user create` and `skiff user edit`.
type userFlags struct {
	email    string
	role     string
	quota    string
	disabled bool
	password passwordFlags
}

func (f *userFlags) addForCreate(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.email, "email", "", "email `address`")
	flags.StringVar(&f.role, "role", "", "`role`: viewer (reads all links), user (own links), editor (all links) or admin")
	flags.StringVar(&f.quota, "quota", "", "`number` of new links a day, or unlimited")
	f.password.addAsk(command)
}

// addForEdit adds all the flags of a create, and those that only make sense for an account that exists.
func (f *userFlags) addForEdit(command *cobra.Command) {
	f.addForCreate(command)
	f.password.addRemove(command)
	command.Flags().BoolVar(&f.disabled, "disabled", false, "stop their keys and sign-ins; --disabled=false lets them in again")
}

// newUser returns the account that the flags of a create ask for. It may read a password from standard input.
func (f *userFlags) newUser(command *cobra.Command, name string) (client.NewUser, error) {
	quota, err := f.parseQuota()
	if err != nil {
		return client.NewUser{}, err
	}
	password, err := f.password.field(command)
	if err != nil {
		return client.NewUser{}, err
	}
	return client.NewUser{
		Name:        name,
		Email:       f.email,
		Password:    valueOrZero(password),
		Role:        client.Role(f.role),
		QuotaPerDay: quota,
	}, nil
}

// change returns the edit that the given flags ask for. It may read a password from standard input.
func (f *userFlags) change(command *cobra.Command) (client.UserChange, error) {
	quota, err := f.parseQuota()
	if err != nil {
		return client.UserChange{}, err
	}
	password, err := f.password.field(command)
	if err != nil {
		return client.UserChange{}, err
	}

	change := client.UserChange{
		Email:    ifGiven(command, "email", f.email),
		Password: password,
		Role:     ifGiven(command, "role", client.Role(f.role)),
		Disabled: ifGiven(command, "disabled", f.disabled),
	}
	if quota != nil {
		change.QuotaPerDay = client.Set(*quota)
	} else if f.quotaIsUnlimited() {
		change.QuotaPerDay = client.Null[int64]()
	}
	return change, nil
}

// parseQuota returns the number in --quota, or nil if the flag is empty or says unlimited.
func (f *userFlags) parseQuota() (*int64, error) {
	if f.quota == "" || f.quotaIsUnlimited() {
		return nil, nil
	}
	quota, err := strconv.ParseInt(f.quota, 10, 64)
	if err != nil {
		return nil, errors.New("--quota: write a number, or unlimited")
	}
	return &quota, nil
}

func (f *userFlags) quotaIsUnlimited() bool {
	return strings.EqualFold(f.quota, "unlimited")
}
