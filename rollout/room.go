package rollout

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"nmroll/checks"
)

const (
	// roomForFiles bounds the sum of the largest file of each look. Parsed and edited, a file takes some 40 times its size.
	roomForFiles = 6 << 20
	leastShare   = roomForFiles / parallelLooks
)

// lookingRoom admits parallelLooks nodes with files of the usual size, and fewer with larger ones.
var lookingRoom = semaphore.NewWeighted(roomForFiles)

// admit runs a look once there is room, for at most lookTimeout. Waiting does not count, as it is not the node's doing.
func admit(ctx context.Context, room *semaphore.Weighted, session *checks.Session, look func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	clock := time.AfterFunc(lookTimeout, func() { cancel(context.DeadlineExceeded) })
	defer clock.Stop()
	var share int64
	defer func() { room.Release(share) }()
	session.MakeRoom = func(size int64) {
		if size = min(size, roomForFiles); size <= share {
			return
		}
		clock.Stop()
		defer clock.Reset(lookTimeout)
		// Two that each kept their share while they waited for more could wait for ever.
		room.Release(share)
		if share = size; room.Acquire(ctx, size) != nil {
			share = 0
		}
	}
	session.MakeRoom(leastShare)
	return look(ctx)
}
