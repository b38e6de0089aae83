// Package cuda is the device that runs kernels on NVIDIA's GPUs, as PTX that their driver compiles.
package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

// Cards returns the machine's cards. Where the system's files tell how many there are, the driver
// starts only when one of them is used: an ICD loader counts every platform's GPUs in every program.
var Cards = sync.OnceValue(func() []device.Card {
	start := sync.OnceValues(func() ([]*card, error) {
		api, err := driver.Load()
		if err != nil {
			return nil, err
		}
		return describe(api)
	})
	count, sure := census(os.DirFS("/"), os.LookupEnv)
	if !sure {
		found, err := start()
		if err != nil && !errors.Is(err, driver.ErrAbsent) && driver.ResultOf(err) != driver.NoDevice && count > 0 {
			device.Warn("NVIDIA's driver does not start, so there is no GPU: %v", err)
		}
		count = len(found)
	}
	cards := make([]device.Card, count)
	for i := range cards {
		cards[i] = expectedCard(sync.OnceValue(func() *card {
			found, err := start()
			if i < len(found) {
				return found[i]
			}
			missing := newCard(nil, i, driver.Properties{Name: "NVIDIA GPU"})
			missing.info.Unavailable = cmp.Or(err, errors.New("NVIDIA's driver does not offer this card"))
			return missing
		}))
	}
	return cards
})

// CardsOf returns the cards of a driver that stands in for the machine's.
func CardsOf(api driver.API) ([]device.Card, error) {
	found, err := describe(api)
	cards := make([]device.Card, len(found))
	for i, c := range found {
		cards[i] = c
	}
	return cards, err
}

// expectedCard is a card of which the driver has not yet been asked.
type expectedCard func() *card

func (c expectedCard) Info() *device.Info { return c().Info() }

func (c expectedCard) Open() (device.Session, error) { return c().Open() }

// describe returns the cards that are new enough.
func describe(api driver.API) (cards []*card, err error) {
	all, err := api.Devices()
	for ordinal, properties := range all {
		if properties.Arch >= ptx.MinArch {
			cards = append(cards, newCard(api, ordinal, properties))
		}
	}
	return cards, err
}

type card struct {
	api        driver.API
	ordinal    int
	properties driver.Properties
	info       device.Info

	mu sync.Mutex
	// current serves every user, and outlasts them, since a CUDA context takes long to make.
	current *session
}

func newCard(api driver.API, ordinal int, p driver.Properties) *card {
	memory, maxAlloc := device.ReportedMemory(p.Memory)
	return &card{api: api, ordinal: ordinal, properties: p, info: device.Info{
		Name: p.Name, Vendor: "NVIDIA Corporation", VendorID: 0x10de, Target: fmt.Sprintf("sm_%d", p.Arch),
		ComputeUnits: p.Multiprocessors, ClockMHz: p.ClockKHz / 1000, VectorBytes: 1,
		GlobalMemory: memory, MaxAlloc: maxAlloc, LocalMemory: p.SharedBytes,
		CacheSize: int64(p.CacheBytes), CacheLine: 128,
		MaxGroupSize: ptx.MaxGroupSize, MaxGroupDepth: maxGroupDepth, SubGroupSize: ptx.WarpSize,
		PrintfBuffer: abi.PrintfCapacity, UUID: p.UUID, Corrects: p.ECC,
	}}
}

const maxGroupDepth = 64

func (c *card) Info() *device.Info { return &c.info }

func (c *card) Open() (device.Session, error) {
	if c.info.Unavailable != nil {
		return nil, c.info.Unavailable
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.current; old == nil || old.fault() != nil {
		// The driver may refuse a new context beside a ruined one. But the host's side of shared memory
		// would go with that, and must last until it is freed.
		if old != nil && !old.sharesMemory() {
			old.destroy()
		}
		fresh, err := newSession(c)
		if err != nil && old != nil {
			return nil, fmt.Errorf("after a kernel's fault, NVIDIA's driver refuses this process the GPU: %w", err)
		} else if err != nil {
			return nil, err
		}
		c.current = fresh
	}
	c.current.users++
	return c.current, nil
}
