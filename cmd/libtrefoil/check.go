//go:build linux && cgo

package main

// This file is TREFOIL_CHECK: kernels run on the checker, and calls that fail are reported.

import (
	"errors"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/check"
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// reporter is set with the platform, if checking is on.
var reporter *check.Reporter

// newChecker returns nil unless checking is on.
func newChecker(host device.Device) device.Device {
	if reporter = check.ReporterFromEnvironment(); reporter == nil {
		return nil
	}
	checker := check.New(host)
	checker.Report = reporter.Report
	return checker
}

// reportFailedCall reports whether it told of the failure.
func reportFailedCall(function string, err error) bool {
	if _, probes := errors.AsType[runtime.Probe](err); reporter == nil || probes {
		return false
	}
	switch code := runtime.CodeOf(err); code {
	// These answer a question: whether there is such a device, or whether a program builds. A build has its log.
	case cl.DeviceNotFound, cl.BuildProgramFailure, cl.CompileProgramFailure, cl.LinkProgramFailure,
		cl.InvalidBuildOptions, cl.InvalidCompilerOptions, cl.InvalidLinkerOptions:
		return false
	default:
		reporter.Report([]check.Finding{check.FailedCall(function, code.String(), strings.TrimPrefix(err.Error(), code.String()+": "))})
		return true
	}
}
