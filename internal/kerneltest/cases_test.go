package kerneltest

// This file runs the kernels in testdata, which describe their own tests.

import "testing"

func TestLanguageVersions(t *testing.T) { Files(t, "testdata/language/*.cl") }

// These are kinds of valid kernel that other compilers have rejected or miscompiled.
func TestReportedKernels(t *testing.T) { Files(t, "testdata/reports/*.cl") }
