package sparkjar

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/djherbis/times"

	"nmroll/internal/cache"
)

// What was read of a jar holds for as long as its size, mtime and ctime do. No write leaves the last as it was.
const (
	// FactsLast is when it is read again all the same, as a disk can change it with no write.
	FactsLast = 24 * time.Hour
	// StampSettles is how old its ctime must be: a second write within one tick of the filesystem's clock would leave that alone.
	StampSettles = 2 * time.Second
)

type recollection struct {
	Jar   Jar
	Stamp string
	Read  time.Time
}

// Recall is Open, but reads no jar that an earlier run has, and that nobody has touched since.
func Recall(path string) (*Jar, error) {
	stamp, settled := stampOf(path)
	if !settled {
		return Open(path)
	}
	whole, _ := filepath.Abs(path)
	entry := cache.Open("jar-1", whole)
	var last recollection
	if entry.Load(&last) && last.Stamp == stamp && time.Since(last.Read).Abs() < FactsLast {
		last.Jar.Path = path
		return &last.Jar, nil
	}
	jar, err := Open(path)
	if err == nil {
		entry.Store(recollection{*jar, stamp, time.Now()})
	}
	return jar, err
}

func stampOf(path string) (stamp string, settled bool) {
	info, err := os.Stat(path)
	if err != nil || !times.Get(info).HasChangeTime() {
		return "", false
	}
	changed := times.Get(info).ChangeTime()
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), changed.UnixNano()), time.Since(changed) >= StampSettles
}
