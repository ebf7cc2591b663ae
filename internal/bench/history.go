package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// history makes a long run of hourly backups with the real binary, and compares the end with the start.
func (b *bench) history() {
	source := b.seeded(300)
	young, _ := b.sides(source)
	old, _ := b.sides(source)
	young.first()()
	old.first()()
	random, lines := rand.New(rand.NewPCG(1, 1)), strings.Split(old.Must("sh", "-c", "cat .openclaw/workspace/memory/*.md"), "\n")
	var total, slowest time.Duration
	for hour := range *commits {
		for _, name := range []string{fmt.Sprintf("memory/day-%04d.md", hour/24), "MEMORY.md", fmt.Sprintf("projects/log-%d.md", random.IntN(40))}[:1+random.IntN(3)] {
			kept := old.Read(name)
			old.Write(name, kept[max(0, len(kept)-20_000):]+fmt.Sprintln(lines[random.IntN(len(lines))], hour))
		}
		start := time.Now()
		old.openclaw("ws", "backup")()
		total, slowest = total+time.Since(start), max(slowest, time.Since(start))
	}
	heading(fmt.Sprintf("After %d backups; the peer is the same workspace on day one", *commits))
	b.row("One edit, pushed", old.edit, young.edit)
	b.row("Nothing changed", old.idle, young.idle)
	for _, command := range []string{"ws log", "ws log MEMORY.md", "ws log SOUL.md", "ws log --grep unheard-of"} {
		b.row("`"+command+"`", func() func() { return old.openclaw(strings.Fields(command)...) })
	}
	local, remote := folderSize(old.Workspace+"/.git/objects"), folderSize(old.remote+"/objects")
	old.Fsck(old.Workspace, old.remote)
	old.Git(old.remote, "repack", "-adfq")
	packed := float64(folderSize(old.remote + "/objects"))
	fmt.Printf("\nA backup took %s on average, upkeep included, and %s at most. The repository is %.2f times, and the remote %.2f times, the %.1f MB that `git repack -adf` leaves.\n",
		milliseconds(total/time.Duration(*commits)), milliseconds(slowest), float64(local)/packed, float64(remote)/packed, packed/1e6)
}
