package console

// FailBackgroundReads has nothing to do: Windows has no job control.
func FailBackgroundReads() {}
