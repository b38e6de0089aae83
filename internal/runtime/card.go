package runtime

// This file opens the GPUs of a context. A context without any takes none of the paths that follow
// from here: copies.go moves its memory, task.go and stream.go run its commands.

import (
	"errors"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device"
)

// card is a GPU as one context uses it.
type card struct {
	device  *Device
	session device.Session
	service device.Stream // for moves that none of its queues asks for
	index   int           // among the context's cards
}

// place returns where the card's memory is. A nil card stands for the host.
func (g *card) place() places {
	if g == nil {
		return onHost
	}
	return onHost << (1 + g.index)
}

// openDevices gives the context a driver for each of its devices.
func (c *Context) openDevices() error {
	for _, d := range c.devices {
		if d.driver != nil {
			c.drivers = append(c.drivers, d.driver)
			continue
		}
		g, err := openCard(d, len(c.cards))
		if err != nil {
			c.closeCards()
			code := cl.DeviceNotAvailable
			if errors.Is(err, device.ErrOutOfMemory) {
				code = cl.OutOfResources
			}
			return Errorf(code, "cannot use %s: %v", d.Describe().Name, err)
		}
		c.cards, c.drivers = append(c.cards, g), append(c.drivers, g.session)
	}
	return nil
}

func openCard(d *Device, index int) (*card, error) {
	if index >= maxCards {
		return nil, errors.New("the context has too many GPUs")
	}
	session, err := d.card.Open()
	if err != nil {
		return nil, err
	}
	service, err := session.NewStream()
	if err != nil {
		session.Close()
		return nil, err
	}
	return &card{d, session, service, index}, nil
}

func (c *Context) closeCards() {
	for _, g := range c.cards {
		g.service.Close()
		g.session.Close()
	}
}

// cardOf returns nil for a device that works in the host's memory.
func (c *Context) cardOf(d *Device) *card {
	if i := slices.IndexFunc(c.cards, func(g *card) bool { return g.device == d }); i >= 0 {
		return c.cards[i]
	}
	return nil
}

// onlyCard returns the context's card, if it has no other device.
func (c *Context) onlyCard() *card {
	if len(c.devices) == 1 && len(c.cards) == 1 {
		return c.cards[0]
	}
	return nil
}

// resourceError gives a device's error its code.
func resourceError(err error) error {
	if _, coded := errors.AsType[*Error](err); coded || err == nil {
		return err
	}
	return &caused{&Error{cl.OutOfResources, err.Error()}, err}
}

func allocationError(size uint64, err error) error {
	if errors.Is(err, device.ErrOutOfMemory) {
		return Errorf(cl.MemObjectAllocationFailure, "cannot allocate %d bytes: %v", size, err)
	}
	return resourceError(err)
}
