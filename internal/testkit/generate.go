package testkit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
)

const (
	english = `the of and to a in is that for it with as was on be at by this have from or not but we they all when can will one there
		meeting project user asked wants prefers report weekly server deploy config skill memory note today tomorrow follow up draft review
		customer order invoice travel flight hotel calendar reminder email reply summary decided because however should could before after
		script backup network printer kitchen garden doctor school budget research paper model agent channel message token key session error
		fixed broken slow release version branch commit test build install update remove folder file search result question answer idea`
	chinese = "今天 用户 项目 会议 记得 明天 需要 已经 完成 计划 报告 服务器 配置 技能 记忆 提醒 邮件 回复 总结 决定 因为 但是 应该 之前 之后 脚本 网络 医生 学校 预算 研究 模型 消息 问题 想法"
)

// Generate writes a seeded workspace of about the given size: notes in English and Chinese, skills, data and a few images.
func Generate(t T, dir string, files int, size int64, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 2))
	words := [][]string{strings.Fields(english), strings.Fields(chinese)}
	for range 3000 { // the long tail of names that keeps real text from compressing too well
		words[0] = append(words[0], Fake(fmt.Sprintf("{{lower:%d}}", 3+random.IntN(7)), random.Uint64()))
	}
	for i := range files {
		// Sizes are log-normal, as in real workspaces: most files are small.
		length := int(float64(size) / float64(files) * math.Exp(random.NormFloat64()-0.5))
		name, content := "", ""
		switch kind := i % 20; {
		case i < 5:
			name = []string{"AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md"}[i]
		case kind == 0:
			image := make([]byte, length)
			for j := range image {
				image[j] = byte(random.Uint32())
			}
			name, content = fmt.Sprintf("media/%d/image-%d.png", i/1000, i), string(image)
		case kind < 3:
			var records strings.Builder
			for n := 0; records.Len() < length; n++ {
				fmt.Fprintf(&records, "  {\"id\": %d, \"name\": %q, \"amount\": %d},\n", n, words[0][random.IntN(len(words[0]))], random.IntN(100000))
			}
			name, content = fmt.Sprintf("data/%d/table-%d.json", i/400, i), "[\n"+records.String()+"  {}\n]\n"
		case kind < 6:
			name = fmt.Sprintf("memory/%d-%02d-%02d-%d.md", 2020+i%7, 1+i%12, 1+i%28, i)
		case i%40 == 6:
			name = fmt.Sprintf("skills/skill-%d/SKILL.md", i/40)
			content = "---\ndescription: " + prose(random, words[0], 0) + "---\n" + prose(random, words[0], length)
		case kind < 9:
			name = fmt.Sprintf("skills/skill-%d/part-%d.md", i/40, i)
		default:
			name = fmt.Sprintf("projects/项目-%d/topic-%d/note-%d.md", i/500, i/40, i)
		}
		if content == "" {
			content = prose(random, words[min(1, random.IntN(4)/3)], length)
		}
		WriteFile(t, filepath.Join(dir, name), content)
	}
}

func prose(random *rand.Rand, words []string, length int) string {
	var out strings.Builder
	for out.Len() <= length {
		out.WriteString([]string{"- ", "- ", "", "", "## "}[random.IntN(5)])
		for range 4 + random.IntN(14) {
			out.WriteString(words[int(math.Pow(random.Float64(), 5)*float64(len(words)))] + " ")
		}
		fmt.Fprintf(&out, "(%02d:%02d).\n", random.IntN(24), random.IntN(60))
	}
	return out.String()
}
