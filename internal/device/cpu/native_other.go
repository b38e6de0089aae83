package cpu

func nativeEngines() []*engine { return nil }
