package widen

var WaitsForOthers = waitsForOthers
