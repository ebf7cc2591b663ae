package remote

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/internal/fault"
)

// service carries git's protocol to a server: an advertisement, then one request and its reply.
// go-git's own transports buffer the whole pack, never time out, and take an empty reply for success.
type service interface {
	advertise(ctx context.Context) (io.Reader, error)
	exchange(ctx context.Context, body func() io.Reader, size int64) (io.Reader, error)
	// explain turns a broken conversation into its real cause.
	explain(err error) error
	close()
}

// ErrRejected means that a server answered a push with a refusal.
var ErrRejected = errors.New("the remote rejected")

type smartSession struct {
	service    service
	advertised *packp.AdvRefs
}

func handshake(ctx context.Context, s service) (Session, error) {
	session := &smartSession{s, packp.NewAdvRefs()}
	reader, err := s.advertise(ctx)
	if err == nil {
		if err = session.advertised.Decode(reader); errors.Is(err, packp.ErrEmptyAdvRefs) {
			err = nil
		} else if err != nil {
			err = s.explain(err)
		}
	}
	if err != nil {
		s.close()
		return nil, err
	}
	if format := session.advertised.Capabilities.Get(capability.ObjectFormat); len(format) > 0 && format[0] != "sha1" {
		s.close()
		return nil, fault.Errorf("the remote uses %s object names, which are not supported", format[0]).Fix("create it with SHA-1, the default")
	}
	return session, nil
}

func (s *smartSession) Refs() gitops.Refs    { return s.advertised.References }
func (s *smartSession) Folder() *gitops.Repo { return nil }
func (s *smartSession) Close()               { s.service.close() }

func (s *smartSession) Head() string {
	for _, symref := range s.advertised.Capabilities.Get(capability.SymRef) {
		if ref, ok := strings.CutPrefix(symref, "HEAD:"); ok {
			return ref
		}
	}
	return ""
}

// ask adds the wanted capabilities that the server has.
func (s *smartSession) ask(list *capability.List, wanted ...capability.Capability) {
	for _, c := range wanted {
		if s.advertised.Capabilities.Supports(c) {
			_ = list.Set(c) // fails only for capabilities that take a value
		}
	}
}

func (s *smartSession) Push(ctx context.Context, from *gitops.Repo, commits []*gitops.Commit, updates []gitops.Update) error {
	request := packp.NewReferenceUpdateRequest()
	s.ask(request.Capabilities, capability.ReportStatus, capability.Sideband64k, capability.Atomic)
	onlyDeletes := true
	for _, u := range updates {
		request.Commands = append(request.Commands, &packp.Command{Name: plumbing.ReferenceName(u.Ref), Old: u.Old, New: u.New})
		onlyDeletes = onlyDeletes && u.New.IsZero()
	}
	var commands bytes.Buffer
	if err := request.Encode(&commands); err != nil {
		return err
	}
	pack, err := from.PackFor(ctx, commits, !s.advertised.Capabilities.Supports("no-thin"))
	if err != nil {
		return err
	}
	defer pack.Close()
	size := pack.Size()
	if onlyDeletes {
		size = 0
	}
	reply, err := s.service.exchange(ctx, func() io.Reader {
		sending := &meter{Reader: io.NewSectionReader(pack, 0, size), report: func(n int) { from.Progress("Sending (KiB)", n>>10, int(size>>10)) }}
		return io.MultiReader(bytes.NewReader(commands.Bytes()), sending)
	}, int64(commands.Len())+size)
	if err != nil {
		return err
	}
	return s.confirm(reply, updates)
}

// confirm requires the server's "ok" for every update.
func (s *smartSession) confirm(reply io.Reader, updates []gitops.Update) error {
	var said tail
	if s.advertised.Capabilities.Supports(capability.Sideband64k) {
		reply = demux(reply, &said)
	}
	report := packp.NewReportStatus()
	if err := report.Decode(reply); err != nil {
		return s.service.explain(fmt.Errorf("the remote did not confirm the push: %w%s", err, said.quoted()))
	}
	_, _ = io.Copy(io.Discard, reply) // lets the server finish its hooks
	for _, update := range updates {
		status := "no answer"
		for _, command := range report.CommandStatuses {
			if string(command.ReferenceName) == update.Ref {
				status = command.Status
			}
		}
		if report.UnpackStatus != "ok" {
			status = report.UnpackStatus
		}
		if status == "ok" {
			continue
		}
		err := fault.Errorf("%w %s (%s)%s", ErrRejected, update.Ref, status, said.quoted()).
			Fix("deal with what the server says, then run `openclaw ws backup`")
		if text := status + said.quoted(); strings.Contains(text, "but expected") || strings.Contains(text, "already exists") || strings.Contains(text, "incorrect old value") {
			return fmt.Errorf("%w: %w", gitops.ErrRefMoved, err)
		}
		return err
	}
	return nil
}

func (s *smartSession) Fetch(ctx context.Context, into *gitops.Repo, wants, haves []gitops.Hash) error {
	request := packp.NewUploadRequest()
	request.Wants = wants
	s.ask(request.Capabilities, capability.Sideband64k, capability.OFSDelta, capability.NoProgress)
	var body bytes.Buffer
	err := errors.Join(request.Encode(&body), (&packp.UploadHaves{Haves: haves}).Encode(&body, false), pktline.NewEncoder(&body).EncodeString("done\n"))
	if err != nil {
		return err
	}
	reply, err := s.service.exchange(ctx, func() io.Reader { return bytes.NewReader(body.Bytes()) }, int64(body.Len()))
	if err != nil {
		return err
	}
	buffered := bufio.NewReaderSize(reply, 64<<10)
	if err := new(packp.ServerResponse).Decode(buffered, false); err != nil {
		return s.service.explain(err)
	}
	var said tail
	pack := &meter{Reader: buffered, report: func(n int) { into.Progress("Receiving (KiB)", n>>10, 0) }}
	if request.Capabilities.Supports(capability.Sideband64k) {
		pack.Reader = demux(buffered, &said)
	}
	if err = into.ReceivePack(pack); pack.err != nil {
		return s.service.explain(fmt.Errorf("%w%s", pack.err, said.quoted()))
	}
	return err
}

func demux(r io.Reader, messages io.Writer) io.Reader {
	demuxer := sideband.NewDemuxer(sideband.Sideband64k, r)
	demuxer.Progress = messages
	return demuxer
}
