package check

import "time"

func (d *Device) SetPatience(patience time.Duration) { d.patience = patience }
