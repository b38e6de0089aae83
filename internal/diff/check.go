package diff

type fault struct{ Kind, Place, Text string }

func (r *round) check()               {}
func (r *round) blameFaults() finding { return finding{} }
