package earth

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// announce runs the job's notify command, and hands its mail to sendmail.
func (p *pipeline) announce(ctx context.Context, result error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*time.Minute, errors.New("no answer in two minutes"))
	defer cancel()
	report, err := filepath.Abs(filepath.Join(p.run.Dir(), "report.html"))
	if err != nil {
		return err
	}
	verdict := map[int]string{exit.Done: "is done", exit.Partial: "is done, but some tasks failed"}[exit.Status(result)]
	if verdict == "" {
		verdict = "has failed"
	}
	subject := fmt.Sprint("terasweep earth ", filepath.Base(p.Path), " ", verdict)
	message := strings.TrimSuffix(subject+". "+p.outcome, " ")
	if result != nil {
		message += "\n" + result.Error()
	}
	if line := p.file.Notify.Command; line != "" {
		values := command.Values{"status": strconv.Itoa(exit.Status(result)), "message": message, "report": report}
		if _, err = p.userCommand(line).run(ctx, values, os.Stderr, os.Stderr); err != nil {
			err = fmt.Errorf("the command: %w", err)
		}
	}
	if to := p.file.Notify.Mail; to != nil {
		err = errors.Join(err, sendMail(ctx, to, subject, message+"\n\nThe report is "+report+"\n"))
	}
	return err
}

func sendMail(ctx context.Context, to []string, subject, body string) error {
	letter, err := os.CreateTemp("", "terasweep-mail-")
	if err != nil {
		return err
	}
	defer os.Remove(letter.Name())
	defer letter.Close()
	text := fmt.Appendf(nil, "To: %s\nSubject: %s\nMIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\n\n%s", strings.Join(to, ", "), mime.QEncoding.Encode("utf-8", subject), body)
	if _, err := letter.WriteAt(text, 0); err != nil {
		return err
	}
	// sendmail often lies outside a user's PATH.
	_, err = command.Run(ctx, command.Cmd{Args: []string{"/bin/sh", "-c", `PATH=$PATH:/usr/sbin exec sendmail -t -i`}, Stdin: letter, Stderr: os.Stderr})
	if err != nil {
		return fmt.Errorf("sendmail: %w", err)
	}
	return nil
}
