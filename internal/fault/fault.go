// Package fault pairs an error with what the user can do about it.
package fault

import (
	"errors"
	"fmt"
)

// Error is a cause and its remedy.
type Error struct {
	cause  error
	remedy string
}

// Errorf states the cause. Follow it with Fix.
func Errorf(format string, args ...any) *Error {
	return &Error{cause: fmt.Errorf(format, args...)}
}

// Fix adds the remedy.
func (e *Error) Fix(format string, args ...any) error {
	return &Error{cause: e.cause, remedy: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

// Problem is an error as it is shown and stored.
type Problem struct {
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// Describe returns err with its outermost remedy, or nil for no error.
func Describe(err error) *Problem {
	if err == nil {
		return nil
	}
	problem := &Problem{Message: err.Error(), Remedy: systemRemedy(err)}
	if e, ok := errors.AsType[*Error](err); ok && e.remedy != "" {
		problem.Remedy = e.remedy
	}
	return problem
}
