// Package version says which build of Skiff this is.
package version

import "runtime/debug"

// String is the module's version as the go command recorded it, or "devel" if it recorded none.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
