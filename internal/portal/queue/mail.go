package queue

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/smtp"
	"net/textproto"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/portal/store"
)

// Mail is how to announce the end of a job.
type Mail struct {
	Server         string // host:port; with none, no mail is sent
	From           string
	User, Password string // sent only over TLS, or to this machine
	Portal         string // the address for links, with a slash at its end
}

// announce sends the mail that is due. What the mail server cannot take now is left for later.
func (q *Queue) announce(ctx context.Context) error {
	due, err := q.Store.Unannounced()
	deferred := map[string]bool{} // one user's full mailbox must not hold up the others' mail
	for _, j := range due {
		if deferred[j.User] {
			continue
		}
		user, err := q.Store.User(j.User)
		if err == nil && user.Email != "" && q.Mail.Server != "" {
			err = q.Mail.send(ctx, user.Email, q.letter(user.Email, j))
		}
		if refusal, ok := errors.AsType[*textproto.Error](err); ok && refusal.Code >= 500 {
			q.report(fmt.Errorf("job %s: the mail was refused: %w", j.ID, err))
		} else if ok {
			q.report(fmt.Errorf("job %s: the mail will be tried again: %w", j.ID, err))
			deferred[j.User] = true
			continue
		} else if err != nil && !errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("job %s: the mail will be tried again: %w", j.ID, err)
		}
		if err := q.Store.Announced(j.ID); err != nil {
			return err
		}
	}
	return err
}

func (q *Queue) letter(to string, j store.Job) string {
	verdict := "is done"
	if j.State == store.Failed {
		verdict = "has failed"
	}
	subject := fmt.Sprintf("Your %s job %s %s", j.Kind, j.Name, verdict)
	_, domain, _ := strings.Cut(q.Mail.From, "@")
	var b strings.Builder
	// A kill just after sending repeats the letter, and its id lets the reader's program drop the second.
	fmt.Fprintf(&b, "From: %s\nTo: %s\nDate: %s\nMessage-ID: <%s@%s>\nSubject: %s\n",
		q.Mail.From, to, j.Ended.UTC().Format(time.RFC1123Z), j.ID, domain, mime.QEncoding.Encode("utf-8", subject))
	b.WriteString("Auto-Submitted: auto-generated\nMIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n")
	body := quotedprintable.NewWriter(&b)
	fmt.Fprintf(body, "%s\n\n%sjobs/%s\n\nIts results are kept until %s.\n",
		strings.TrimSpace(subject+".\n"+j.Message), q.Mail.Portal, j.ID, j.Ended.UTC().Add(q.Keep).Format("2 January 2006, 15:04 UTC"))
	body.Close()
	return b.String()
}

// send is smtp.SendMail with a deadline.
func (m Mail) send(ctx context.Context, to, letter string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", m.Server)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { connection.Close() })
	host, _, _ := net.SplitHostPort(m.Server)
	client, err := smtp.NewClient(connection, host)
	if err != nil {
		return err
	}
	// A relay on this machine seldom has a certificate for its loopback address.
	isLocal := connection.RemoteAddr().(*net.TCPAddr).IP.IsLoopback()
	if offered, _ := client.Extension("STARTTLS"); offered && !isLocal {
		if err := client.StartTLS(&tls.Config{ServerName: host}); err != nil {
			return err
		}
	}
	if m.User != "" {
		if err := client.Auth(smtp.PlainAuth("", m.User, m.Password, host)); err != nil {
			return err
		}
	}
	if err := client.Mail(m.From); err != nil {
		return err
	}
	if err := client.Rcpt(to); err != nil {
		return err
	}
	data, err := client.Data()
	if err != nil {
		return err
	}
	if _, err := io.WriteString(data, letter); err != nil {
		return err
	}
	if err := data.Close(); err != nil {
		return err
	}
	_ = client.Quit() // the letter has been taken
	return nil
}
