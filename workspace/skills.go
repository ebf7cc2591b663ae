package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"openclaw-ws/openclaw/internal/disk"
	"openclaw-ws/openclaw/internal/fault"
	"openclaw-ws/openclaw/internal/parallel"
	"openclaw-ws/openclaw/internal/text"
)

const (
	skillFile     = "SKILL.md"
	maxSkillDepth = 6
)

// Skill is a skill in either layout: skills/NAME/SKILL.md, or a flat skills/NAME.md.
type Skill struct {
	Name        string `json:"name"`
	Path        string `json:"path"`
	Description string `json:"description"`
	Loads       bool   `json:"loads"` // the runtime sees it
}

type frontmatter struct {
	Name        string `yaml:"name,omitempty"`
	Description string `yaml:"description,omitempty"`
}

// Skills lists the workspace's skills.
func (w Workspace) Skills() []Skill {
	skills := []Skill{}
	for _, root := range SkillRoots {
		skills = w.skillsIn(skills, root)
	}
	_ = parallel.Each(context.Background(), len(skills), func(i int) error { // nothing fails
		skills[i] = w.readSkill(skills[i].Name, skills[i].Path)
		return nil
	})
	slices.SortFunc(skills, func(a, b Skill) int { return strings.Compare(a.Path, b.Path) })
	return skills
}

func (w Workspace) skillsIn(skills []Skill, dir string) []Skill {
	if !slices.Contains(SkillRoots, dir) && disk.Exists(w.File(dir+"/"+skillFile)) {
		return append(skills, Skill{Name: path.Base(dir), Path: dir + "/" + skillFile})
	}
	entries, _ := disk.List(w.File(dir)) // a folder that cannot be read has no skills for the agent either
	for _, entry := range entries {
		name, stem := dir+"/"+entry.Name, strings.TrimSuffix(entry.Name, path.Ext(entry.Name))
		switch isText := strings.EqualFold(path.Ext(name), ".md"); {
		case entry.Name[0] == '.' || entry.Name == "node_modules" || strings.EqualFold(stem, "readme"):
		case isText && strings.EqualFold(entry.Name, skillFile):
			skills = append(skills, Skill{Name: path.Base(dir), Path: name})
		case isText && !entry.Stat.Mode.IsDir():
			skills = append(skills, Skill{Name: stem, Path: name})
		case !entry.Stat.Mode.IsRegular() && strings.Count(dir, "/") < maxSkillDepth:
			skills = w.skillsIn(skills, name)
		}
	}
	return skills
}

func (w Workspace) readSkill(name, file string) Skill {
	data, _ := disk.ReadOptional(w.File(file))
	header, body := splitFrontmatter(text.Decode(data))
	description := descriptionIn(header)
	skill := Skill{Name: name, Path: file, Description: description, Loads: description != "" && path.Base(file) == skillFile}
	for line := range strings.Lines(body) {
		if skill.Description != "" {
			break
		}
		skill.Description = strings.Trim(line, "# \t\r\n")
	}
	return skill
}

func splitFrontmatter(content string) (header, body string) {
	if first, rest, _ := strings.Cut(content, "\n"); strings.TrimSpace(first) == "---" {
		if n := strings.Index("\n"+rest, "\n---"); n >= 0 {
			_, body, _ = strings.Cut(rest[n:], "\n")
			return rest[:n], body
		}
	}
	return "", content
}

// descriptionIn reads the description's own lines only: the runtime forgives invalid YAML around them.
func descriptionIn(header string) string {
	_, rest, found := strings.Cut("\n"+header, "\ndescription:")
	if !found {
		return ""
	}
	value := ""
	for line := range strings.Lines(rest) {
		if value != "" && strings.IndexByte(" \t\r\n", line[0]) < 0 {
			break
		}
		value += line
	}
	var parsed frontmatter
	if trimmed := strings.TrimSpace(value); trimmed != "" && strings.IndexByte(`"'|>`, trimmed[0]) >= 0 && yaml.Unmarshal([]byte("description:"+value), &parsed) == nil {
		value = parsed.Description
	}
	return strings.Join(strings.Fields(value), " ")
}

// FindSkill returns the skill with that name or path, preferring one that loads.
func (w Workspace) FindSkill(name string) (Skill, error) {
	var found Skill
	for _, skill := range w.Skills() {
		if (strings.EqualFold(skill.Name, strings.TrimSuffix(name, ".md")) || skill.Path == name) && !found.Loads {
			found = skill
		}
	}
	if found.Path == "" {
		return found, fault.Errorf("there is no skill called %q", name).Fix("`openclaw ws skills list` shows the names")
	}
	return found, nil
}

// CheckSkillName fails unless name can be a skill's folder.
func CheckSkillName(name string) error {
	if !regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,63}$`).MatchString(name) {
		return fault.Errorf("%q is not a usable skill name", name).Fix("use letters, digits and hyphens, as in weekly-report")
	}
	return nil
}

// NewSkill creates a skill in the layout that the runtime loads.
func (w Workspace) NewSkill(name, description string) (Skill, error) {
	file := SkillsDir + "/" + name + "/" + skillFile
	header, err := yaml.Marshal(frontmatter{name, cmp.Or(description, "Use when the task is about "+name+".")})
	if err == nil {
		err = w.createSkill(file, fmt.Sprintf("---\n%s---\n\n# %s\n\nSay when this skill applies, then list the steps.\n", header, name))
	}
	return w.readSkill(name, file), err
}

func (w Workspace) createSkill(file, content string) error {
	if disk.Exists(w.File(file)) {
		return fault.Errorf("%s already exists", file).Fix("edit that file, or choose another name")
	}
	if err := disk.MakeDirs(w.File(path.Dir(file)), 0o755); err != nil {
		return err
	}
	return disk.WriteFile(w.File(file), []byte(content), 0o644)
}

// ConvertSkill moves a skill to the layout that the runtime loads, and gives it a description.
func (w Workspace) ConvertSkill(skill Skill) (Skill, error) {
	data, err := disk.ReadOptional(w.File(skill.Path))
	if err != nil {
		return skill, err
	}
	header, body := splitFrontmatter(text.Decode(data))
	var missing frontmatter
	if !strings.Contains("\n"+header, "\nname:") {
		missing.Name = skill.Name
	}
	if descriptionIn(header) == "" {
		missing.Description = cmp.Or(skill.Description, skill.Name)
		header = regexp.MustCompile(`(?m)^description:.*\n`).ReplaceAllString(header, "")
	}
	if added, _ := yaml.Marshal(missing); missing != (frontmatter{}) { // two strings always encode
		header += string(added)
	}
	content, dir := "---\n"+header+"---\n"+body, path.Dir(skill.Path)
	if !strings.EqualFold(path.Base(skill.Path), skillFile) {
		dir += "/" + skill.Name
	}
	file := dir + "/" + skillFile
	if file == skill.Path {
		err = disk.WriteFile(w.File(file), []byte(content), 0o644)
	} else if err = w.createSkill(file, content); err == nil {
		if old, statErr := os.Stat(w.File(skill.Path)); statErr == nil {
			_ = os.Chmod(w.File(file), old.Mode().Perm()) // some file systems have no modes
		}
		err = os.Remove(w.File(skill.Path))
	}
	return w.readSkill(skill.Name, file), err
}
