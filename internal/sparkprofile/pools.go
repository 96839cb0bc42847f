package sparkprofile

// A Pool is a share of one application's executors.
type Pool struct {
	Name   string `json:"name"`
	Mode   string `json:"scheduling_mode"`
	Weight int    `json:"weight"`
	// MinShare counts cores.
	MinShare int    `json:"min_share"`
	Reason   string `json:"reason"`
}

// Pools are for an application that many people share.
func Pools() []Pool {
	return []Pool{
		{"critical", "FAIR", 5, 20, "Work that somebody waits for gets the most."},
		{"batch", "FAIR", 3, 10, "Scheduled work keeps moving beside it."},
		{"ad-hoc", "FIFO", 1, 5, "Exploration gets the least, and its jobs queue behind each other."},
	}
}
