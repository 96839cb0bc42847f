package rollout

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/semaphore"

	"nmroll/checks"
)

func TestLargeFilesTakeTurnsAndWaitingIsNoTimeout(t *testing.T) {
	for size, want := range map[int64]int64{16 << 10: parallelLooks, 2 << 20: 3, 16 << 20: 1} {
		synctest.Test(t, func(t *testing.T) {
			room := semaphore.NewWeighted(roomForFiles)
			var parsing atomic.Int64
			var filled atomic.Bool
			each(200, 200, func(int) {
				session := &checks.Session{}
				if err := admit(t.Context(), room, session, func(ctx context.Context) error {
					session.MakeRoom(size)
					defer parsing.Add(-1)
					if now := parsing.Add(1); now > want {
						t.Errorf("%d files of %d bytes at once, want at most %d", now, size, want)
					} else if now == want {
						filled.Store(true)
					}
					time.Sleep(lookTimeout / 2)
					return context.Cause(ctx)
				}); err != nil {
					t.Error(err)
				}
			})
			if !filled.Load() {
				t.Errorf("never %d files of %d bytes at once", want, size)
			}
			err := admit(t.Context(), room, &checks.Session{}, func(ctx context.Context) error {
				<-ctx.Done()
				return context.Cause(ctx)
			})
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a look that hangs gave %v", err)
			}
		})
	}
}
