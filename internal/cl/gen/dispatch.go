package main

// This file lists what the registry cannot say about the ICD's entry points.

// lackedFeatures are parts of the names of entry points that belong to extensions that Trefoil lacks.
var lackedFeatures = []string{"GL", "D3D", "DX9", "EXT"}

// sameAs gives the core function behind each extension function that the ICD has.
var sameAs = map[string]string{
	"clIcdGetPlatformIDsKHR":                "clGetPlatformIDs",
	"clCreateCommandQueueWithPropertiesKHR": "clCreateCommandQueueWithProperties",
	"clCreateProgramWithILKHR":              "clCreateProgramWithIL",
	"clGetKernelSubGroupInfoKHR":            "clGetKernelSubGroupInfo",
	"clGetKernelSuggestedLocalWorkSizeKHR":  "clGetKernelSuggestedLocalWorkSize",
}

// exported are the functions that loaders look up by symbol.
var exported = []string{"clIcdGetPlatformIDsKHR", "clGetExtensionFunctionAddress", "clGetPlatformInfo"}

// nullableHandles are the parameters that may be null, and are then passed on as nil.
var nullableHandles = []string{
	"clGetKernelWorkGroupInfo.device", "clGetKernelSubGroupInfo.device", "clSetDefaultDeviceCommandQueue.command_queue",
}
