package cmd

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/host"
	"openclaw-ws/openclaw/workspace"
	"openclaw-ws/openclaw/workspace/config"
	"openclaw-ws/openclaw/workspace/history"
	"openclaw-ws/openclaw/workspace/machine"
)

// selector turns --workspace, --agent and arguments into workspaces and the paths in them.
type selector struct {
	machine    *machine.Machine
	dir, agent string
}

func (s *selector) chosen() bool { return s.dir != "" || s.agent != "" }

// one returns the chosen workspace or else, as git does, the one that holds the current folder, or else the default agent's.
func (s *selector) one() (workspace.Workspace, error) {
	switch {
	case s.dir != "" && s.agent != "":
		return workspace.Workspace{}, misuse(errors.New("give --workspace or --agent, not both"))
	case s.dir != "":
		return s.machine.Config.At(s.dir), nil
	case s.agent != "":
		w, err := s.machine.Config.Agent(s.agent)
		return w, misuse(err)
	}
	return s.machine.Config.Holding(host.Expand("", ".")), nil
}

// each returns the chosen workspace, or every initialised one. With none, it is one, whose job says what to do.
func (s *selector) each() ([]workspace.Workspace, error) {
	if !s.chosen() {
		if all := s.machine.Covered(); len(all) > 0 {
			return all, nil
		}
	}
	w, err := s.one()
	return []workspace.Workspace{w}, err
}

// relative turns arguments into paths relative to the workspace.
func (s *selector) relative(w workspace.Workspace, args []string) ([]string, error) {
	names := make([]string, len(args))
	for i, arg := range args {
		var inside bool
		names[i], inside = s.pathIn(w, arg)
		if !inside {
			return nil, misuse(fault.Errorf("%q is not inside the workspace %s", arg, w.Path).Fix("give a path relative to the workspace"))
		}
	}
	return names, nil
}

// pathIn takes an argument from the current folder only if it starts with a dot folder, and is typed inside the workspace.
func (s *selector) pathIn(w workspace.Workspace, arg string) (string, bool) {
	root := host.RealPath(w.Path)
	_, isHere := host.Within(root, host.RealPath(host.Expand("", ".")))
	first, _, _ := strings.Cut(filepath.ToSlash(arg), "/")
	isFromHere := isHere && (first == "." || first == "..")
	path := filepath.Join(root, arg)
	if filepath.IsAbs(arg) || first == "~" || isFromHere {
		path = host.Expand(s.machine.Host.Home, arg)
		if config.SameFolder(path, root) {
			return ".", true
		}
		path = filepath.Join(host.RealPath(filepath.Dir(path)), filepath.Base(path))
	}
	name, inside := host.Within(root, path)
	return name, inside && arg != ""
}

// preferHere takes a path that is typed in a subfolder from there, if only that folder has such a file.
func (s *selector) preferHere(w workspace.Workspace, arg string) (string, error) {
	if filepath.IsAbs(arg) || !disk.Exists(arg) {
		return arg, nil
	}
	fromTop, _ := s.pathIn(w, arg)
	fromHere, isInside := s.pathIn(w, "./"+arg)
	switch {
	case !isInside, fromHere == fromTop:
		return arg, nil
	case disk.Exists(w.File(fromTop)):
		return "", fault.Errorf("%s could be %s or the one at the top of the workspace", arg, fromHere).Fix("write ./%s, or the whole path", arg)
	}
	return "./" + arg, nil
}

// targets reads arguments as paths or, if they have a wildcard and no file has that very name, as git's patterns.
func (s *selector) targets(w workspace.Workspace, args []string) (workspace.Selection, error) {
	var selection workspace.Selection
	for _, arg := range args {
		name, inside := s.pathIn(w, arg)
		isPattern := workspace.HasWildcard(arg) && (!inside || (!disk.Exists(w.File(name)) && !slices.Contains(history.SavedPaths(s.machine, w), name)))
		switch {
		case isPattern && strings.ContainsAny(arg, "\r\n"):
			return nil, misuse(errors.New("a pattern is one line"))
		case isPattern && inside && name != strings.TrimSuffix(filepath.ToSlash(arg), "/"):
			selection = append(selection, workspace.PatternTarget("/"+name))
		case isPattern && (inside || strings.HasPrefix(arg, "/")):
			selection = append(selection, workspace.PatternTarget(filepath.ToSlash(arg)))
		case inside:
			selection = append(selection, workspace.PathTarget(name))
		case strings.HasPrefix(arg, "/") && disk.Exists(w.File(arg)) && !disk.Exists(arg): // git's way to say "at the top"
			selection = append(selection, workspace.PathTarget(strings.Trim(arg, "/")))
		default:
			_, err := s.relative(w, []string{arg})
			return nil, err
		}
	}
	return selection, nil
}
