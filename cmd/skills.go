package cmd

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/text"
	"openclaw-ws/openclaw/workspace"
)

// skillsCommands list, read and create skills.
type skillsCommands struct{ *app }

type skillsDocument struct {
	Skills []workspace.Skill `json:"skills"`
}

func (a skillsCommands) skillsCommand() *cobra.Command {
	var description string
	create := a.inWorkspace(help{
		use: "new NAME", short: "Start a skill in the layout that the runtime loads", example: "openclaw ws skills new weekly-report -d \"Write the Friday report\"",
	}, cobra.ExactArgs(1), func(_ context.Context, w workspace.Workspace, args []string) error {
		if err := workspace.CheckSkillName(args[0]); err != nil {
			return misuse(err)
		}
		if err := a.runtime.spareOnboarding(w); err != nil {
			return err
		}
		skill, err := w.NewSkill(args[0], description)
		if err == nil {
			a.ui.Emit(skillsDocument{[]workspace.Skill{skill}})
			a.ui.Done("created " + skill.Path)
		}
		return err
	})
	create.Flags().StringVarP(&description, "description", "d", "", "tell the agent in `TEXT` when to use it")
	show := a.inWorkspace(help{use: "show NAME", short: "Print a skill", example: "openclaw ws skills show python-expert"}, cobra.ExactArgs(1), a.runShowSkill)
	convert := a.inWorkspace(help{
		use: "convert [NAME...]", short: "Move skills to the layout that the runtime loads",
		long: "That is skills/NAME/SKILL.md with a description. With no NAME, all that need it are converted.", example: "openclaw ws skills convert python-expert",
	}, cobra.ArbitraryArgs, a.runConvertSkills)
	show.ValidArgsFunction = a.complete(func(w workspace.Workspace) (names []string) {
		for _, skill := range w.Skills() {
			names = append(names, skill.Name)
		}
		return names
	})
	convert.ValidArgsFunction = show.ValidArgsFunction
	return group("skills", "List, read and create skills", "openclaw ws skills list",
		a.inWorkspace(help{use: "list", short: "List the skills in both layouts", example: "openclaw ws skills list"}, cobra.NoArgs, a.runListSkills),
		show, create, convert)
}

func (a skillsCommands) runListSkills(_ context.Context, w workspace.Workspace, _ []string) error {
	skills := w.Skills()
	a.ui.Emit(skillsDocument{skills})
	rows := make([][]string, len(skills))
	for i, skill := range skills {
		rows[i] = []string{skill.Name, skill.Path, yesOrNo(skill.Loads), skill.Description}
	}
	a.ui.Table([]string{"SKILL", "PATH", "LOADS", "DESCRIPTION"}, rows)
	if slices.ContainsFunc(skills, func(skill workspace.Skill) bool { return !skill.Loads }) {
		a.ui.Notice("the runtime loads only skills/NAME/SKILL.md with a description", "run `openclaw ws skills convert`")
	}
	return nil
}

func (a skillsCommands) runShowSkill(_ context.Context, w workspace.Workspace, args []string) error {
	skill, err := w.FindSkill(args[0])
	if err != nil {
		return err
	}
	data, err := disk.ReadOptional(w.File(skill.Path))
	if err != nil {
		return err
	}
	a.ui.Emit(struct {
		workspace.Skill
		Content string `json:"content"`
	}{skill, text.Decode(data)})
	_, err = fmt.Fprint(a.ui.Content(), text.Decode(data))
	return err
}

func (a skillsCommands) runConvertSkills(_ context.Context, w workspace.Workspace, names []string) (err error) {
	if err := a.runtime.spareOnboarding(w); err != nil {
		return err
	}
	skills := w.Skills()
	if len(names) > 0 {
		skills = make([]workspace.Skill, len(names))
	}
	for i, name := range names {
		if skills[i], err = w.FindSkill(name); err != nil {
			return err
		}
	}
	skills = slices.DeleteFunc(skills, func(skill workspace.Skill) bool { return skill.Loads })
	for i, old := range skills {
		if skills[i], err = w.ConvertSkill(old); err != nil {
			return err
		}
		a.ui.Done(old.Path + " is now " + skills[i].Path)
	}
	a.ui.Emit(skillsDocument{skills})
	if len(skills) == 0 {
		a.ui.Done("nothing needs converting")
	}
	return nil
}
