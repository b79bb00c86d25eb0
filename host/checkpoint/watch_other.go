//go:build !linux

package checkpoint

// watcher is never made here. Only inotify can be asked for all that has happened up to
// this moment without cgo, so every scan is a full walk.
type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) working() bool                 { return false }
func (*watcher) add(dir, abs string)           {}
func (*watcher) remove(dir string)             {}
func (*watcher) drain(pathSet) (complete bool) { return false }
func (*watcher) close()                        {}
