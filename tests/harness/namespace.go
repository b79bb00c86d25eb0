package harness

import (
	"os"
	"os/exec"
	"testing"
)

// InOwnNamespace reports whether the test runs in a Linux namespace of its own, of a kind such as "net" or
// "mount". If not, it has run the test again in one, after the shell command prepare, and the caller returns.
func InOwnNamespace(t *testing.T, kind, prepare string) bool {
	t.Helper()
	const inside = "SIDECAR_TEST_IN_NAMESPACE"
	if os.Getenv(inside) != "" {
		return true
	}
	isolated := []string{"--" + kind, "--map-root-user", "sh", "-c", prepare + ` && exec "$@"`, "sh"}
	if out, err := exec.Command("unshare", append(isolated, "true")...).CombinedOutput(); err != nil {
		t.Skipf("no %s namespace can be made: %v %s", kind, err, out)
	}
	again := exec.Command("unshare", append(isolated, os.Args[0], "-test.run=^"+t.Name()+"$")...)
	again.Env = append(os.Environ(), inside+"=1", BuiltVariable+"="+Binary)
	if out, err := again.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}
