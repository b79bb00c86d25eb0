package gateway

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"time"
)

const (
	finalCloseFrame = 0x88
	goodbyePatience = 5 * time.Second
)

// upgrade remembers the connection that the WebSocket library takes over.
type upgrade struct {
	http.ResponseWriter
	conn net.Conn
}

func (u *upgrade) Hijack() (conn net.Conn, buffered *bufio.ReadWriter, err error) {
	u.conn, buffered, err = http.NewResponseController(u.ResponseWriter).Hijack()
	return u.conn, buffered, err
}

// refuse writes the close frame itself. The library would also echo the client's
// reply, and Chromium takes a second close frame for a fault and hides the code.
func (u *upgrade) refuse(r *refusal) {
	payload := append(binary.BigEndian.AppendUint16(nil, uint16(r.closeCode)), r.message...)
	_ = u.conn.SetDeadline(time.Now().Add(goodbyePatience))
	_, _ = u.conn.Write(append([]byte{finalCloseFrame, byte(len(payload))}, payload...)) // every message fits in 123 bytes
	if half, ok := u.conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
	_, _ = io.Copy(io.Discard, u.conn) // closing with unread data would reset the connection
}
