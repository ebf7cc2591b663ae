package enrol

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"openclaw-ws/openclaw/gitops"
	"openclaw-ws/openclaw/gitops/remote"
	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/workspace/machine"
	"openclaw-ws/openclaw/workspace/replica"
	"openclaw-ws/openclaw/workspace/report"
	"openclaw-ws/openclaw/workspace/store"
)

// MigrateOptions narrows a migration. By default every workspace on the remote comes.
type MigrateOptions struct {
	Only        string // the one agent to bring
	Dir         string // where the one workspace goes
	Branch      string
	AllowPublic bool
}

// Migrated is one workspace that was brought to this machine.
type Migrated struct {
	*report.Result
	Files        int      `json:"files"`
	SetAside     string   `json:"set_aside,omitempty"`
	OldHome      string   `json:"old_home,omitempty"`
	MentionsHome []string `json:"mentions_old_home"`
	NotBrought   []string `json:"not_brought"` // held back on the old machine
	Unmerged     []string `json:"unmerged_branches"`
	Schedule     string   `json:"schedule,omitempty"`
	Sync         bool     `json:"sync,omitempty"`
}

// migration is what the workspaces of one migrate share.
type migration struct {
	machine  *machine.Machine
	options  MigrateOptions
	address  remote.Address
	git      gitops.Config
	scratch  string   // where a history is kept until it is known where it belongs
	branches []string // all that are being brought
}

// Migrate brings the workspaces on a remote to this machine. One that fails does not stop the rest.
func Migrate(ctx context.Context, m *machine.Machine, address remote.Address, options MigrateOptions) ([]*Migrated, error) {
	git, err := gitops.LoadConfig(m.Host, "")
	if err != nil {
		return nil, err
	}
	r, err := replica.Connect(m, address.URL, "", git)
	if err != nil {
		return nil, err
	}
	if address.Token != "" {
		r.User, r.Token = address.User, address.Token
	}
	job := &migration{machine: m, options: options, address: address, git: git, scratch: filepath.Join(m.Host.DataDir(), "migrate")}
	unlock, err := disk.Lock(ctx, job.scratch+".lock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	var all []*Migrated
	for job.branches == nil || len(all) < len(job.branches) {
		migrated, err := job.bring(ctx, r, len(all))
		if err != nil {
			return all, err
		}
		all = append(all, migrated)
	}
	return all, replica.KeepToken(ctx, m, address, git, &all[0].Notes)
}

// bring fetches and installs the n-th workspace. A session serves one fetch, and the first also says which branches there are.
func (job *migration) bring(ctx context.Context, r *remote.Remote, n int) (*Migrated, error) {
	incoming := &incomingWorkspace{migration: job}
	defer incoming.close()
	err := r.With(ctx, remote.ForFetch, func(s remote.Session) (err error) {
		if job.branches == nil {
			if job.branches, err = branchesToBring(s, job.options, job.address.URL); err != nil {
				return err
			}
		}
		return incoming.fetch(ctx, s, job.branches[n])
	})
	if incoming.result == nil {
		return nil, err
	}
	if err == nil {
		err = incoming.install(ctx)
	}
	incoming.result.Error = cmp.Or(fault.Describe(err), incoming.result.Error)
	return incoming.result, nil
}

// branchesToBring lists the default agent's branch, then the other agents'.
func branchesToBring(s remote.Session, options MigrateOptions, url string) ([]string, error) {
	var plain, agents []string
	for _, ref := range slices.Sorted(maps.Keys(s.Refs())) {
		switch branch, isBranch := strings.CutPrefix(ref, gitops.BranchPrefix); {
		case !isBranch, !gitops.ValidRef(ref):
		case strings.HasPrefix(branch, replica.MachinePrefix) && branch != options.Branch:
		case strings.HasPrefix(branch, replica.AgentPrefix):
			agents = append(agents, branch)
		default:
			plain = append(plain, branch)
		}
	}
	wanted := options.Branch
	if wanted == "" && slices.Contains(agents, replica.AgentPrefix+options.Only) {
		wanted = replica.AgentPrefix + options.Only
	}
	switch all := slices.Concat(plain, agents); {
	case len(all) == 0:
		return nil, fault.Errorf("the remote %s holds no backup", url).Fix("check the URL; a first backup is made with `openclaw ws init --remote URL`")
	case slices.Contains(all, wanted):
		return []string{wanted}, nil
	case wanted != "":
		return nil, fault.Errorf("the remote has no branch %s", wanted).Fix("choose one of: %s", strings.Join(all, ", "))
	}
	for _, preferred := range []string{"master", store.DefaultBranch, strings.TrimPrefix(s.Head(), gitops.BranchPrefix)} {
		if i := slices.Index(plain, preferred); i >= 0 {
			plain[0], plain[i] = plain[i], plain[0]
		}
	}
	branches := slices.Concat(plain[:min(1, len(plain))], agents)
	if options.Dir != "" || options.Only != "" {
		return branches[:1], nil
	}
	return branches, nil
}
