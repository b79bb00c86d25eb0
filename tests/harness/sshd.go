package harness

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync"
	"syscall"
)

// SSHD is a real OpenSSH server on loopback. It admits the current user, with one throw-away key.
type SSHD struct {
	Port int
	// Key is the private key, in the world's ~/.ssh.
	Key string
	// Config is a client's settings, for `ssh -F`, in which the server is called "box".
	// ssh finds ~ in the user database, not in $HOME, so it would not look there itself.
	Config string
}

// StartSSHD serves until the test ends. Remote commands get the world's HOME.
func (w *World) StartSSHD() *SSHD {
	t := w.T
	t.Helper()
	sshd, keygen := Need(t, "/usr/sbin/sshd"), Need(t, "ssh-keygen")
	me, err := user.Current()
	Must(t, err)
	if os.Geteuid() == 0 {
		Must(t, os.MkdirAll("/run/sshd", 0o755)) // root's sshd wants the empty folder that its service would make
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	Must(t, err)
	server, client := filepath.Join(w.root, "sshd"), filepath.Join(w.UserHome, ".ssh")
	s := &SSHD{Port: listener.Addr().(*net.TCPAddr).Port, Key: filepath.Join(client, "id_ed25519"), Config: filepath.Join(client, "config")}
	for _, key := range []string{server + "/key", s.Key} {
		Must(t, os.MkdirAll(filepath.Dir(key), 0o700))
		Must(t, exec.Command(keygen, "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	}
	w.Write(server+"/config", fmt.Sprintf("HostKey %s/key\nAuthorizedKeysFile %s.pub\nStrictModes no\nUsePAM no\nPermitUserRC no\n"+
		"PasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv HOME=%s\n", server, s.Key, w.UserHome))
	w.Write(client+"/known_hosts", fmt.Sprintf("[127.0.0.1]:%d %s", s.Port, w.Read(server+"/key.pub")))
	w.Write(s.Config, fmt.Sprintf("Host box\nHostName 127.0.0.1\nPort %d\nUser %s\nIdentityFile %s\nIdentitiesOnly yes\n"+
		"UserKnownHostsFile %s/known_hosts\nBatchMode yes\n", s.Port, me.Username, s.Key, client))

	// One `sshd -i` for each connection, as inetd would: no port is guessed and no start awaited.
	var serving sync.WaitGroup
	var started []*exec.Cmd
	accepting := make(chan struct{})
	go func() {
		defer close(accepting)
		for {
			connection, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			socket, err := connection.File()
			cmd := exec.Command(sshd, "-i", "-f", server+"/config", "-E", server+"/log")
			cmd.Stdin, cmd.Stdout = socket, socket
			if err == nil && cmd.Start() == nil {
				started = append(started, cmd)
				serving.Go(func() { _ = cmd.Wait() })
			}
			_, _ = socket.Close(), connection.Close()
		}
	}()
	t.Cleanup(func() {
		_ = listener.Close()
		<-accepting
		for _, cmd := range started {
			_ = cmd.Process.Signal(syscall.SIGTERM)
		}
		serving.Wait()
		if t.Failed() {
			t.Logf("sshd's log:\n%s", w.Read(server+"/log"))
		}
	})
	return s
}
