package store

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"

	"github.com/skiff/skiff/internal/damage"
)

// driverRow is a row as the driver gives it. Its values are the caller's to keep.
type driverRow []driver.Value

// Scan converts the values as database/sql would. All tables are strict, so a value that does not fit is a damaged one.
func (r *driverRow) Scan(targets ...any) error {
	if len(targets) != len(*r) {
		return fmt.Errorf("a row has %d columns, and got %d targets", len(*r), len(targets))
	}
	for i, value := range *r {
		if err := assign(targets[i], value); err != nil {
			return damage.Found("a row can't be read at its column %d: %v", i+1, err)
		}
	}
	return nil
}

func assign(target any, value driver.Value) error {
	if assignUsual(target, value) {
		return nil
	}
	switch typed := target.(type) {
	case sql.Scanner:
		return typed.Scan(value)
	case *any:
		*typed = value
		return nil
	}

	place := reflect.ValueOf(target).Elem()
	isBytes := place.Kind() == reflect.Slice && place.Type().Elem().Kind() == reflect.Uint8
	switch {
	case isBytes && value == nil:
		place.SetZero()
		return nil
	case isBytes:
		return convert(value, place.SetBytes)
	case place.Kind() == reflect.String:
		return convert(value, place.SetString)
	case place.Kind() == reflect.Bool:
		return convert(value, place.SetBool)
	case place.CanInt():
		return convertWithin(value, place.OverflowInt, place.SetInt)
	case place.CanUint():
		return convertWithin(value, place.OverflowUint, place.SetUint)
	case place.CanFloat():
		return convert(value, place.SetFloat)
	default:
		return fmt.Errorf("no column can be read into a %T", target)
	}
}

// assignUsual spares the columns of a link the cost of reflection. It reports false for any other kind.
func assignUsual(target any, value driver.Value) (isAssigned bool) {
	switch typed := target.(type) {
	case *string:
		*typed, isAssigned = value.(string)
	case *int64:
		*typed, isAssigned = value.(int64)
	case *sql.NullInt64:
		typed.Int64, isAssigned = value.(int64)
		typed.Valid = isAssigned
	}
	return isAssigned
}

// convertWithin also refuses a number that is too large for its target.
func convertWithin[T int64 | uint64](value driver.Value, overflows func(T) bool, set func(T)) error {
	var number T
	if err := convert(value, func(converted T) { number = converted }); err != nil {
		return err
	}
	if overflows(number) {
		return fmt.Errorf("%d is out of range", number)
	}
	set(number)
	return nil
}

// convert refuses NULL.
func convert[T any](value driver.Value, set func(T)) error {
	if same, isSame := value.(T); isSame {
		set(same)
		return nil
	}
	var converted sql.Null[T]
	if err := converted.Scan(value); err != nil {
		return err
	}
	if !converted.Valid {
		return fmt.Errorf("NULL is no %T", converted.V)
	}
	set(converted.V)
	return nil
}
