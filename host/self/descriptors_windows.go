package self

// KeepDescriptors has nothing to do: Go gives a Windows child only the handles that it names.
func KeepDescriptors() {}
