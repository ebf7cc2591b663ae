// Command openclaw backs up, restores and moves the workspace of an OpenClaw agent.
package main

import (
	"os"
	_ "time/tzdata" // Windows and small containers have no zone files

	"openclaw-ws/openclaw/cmd"
)

func main() { os.Exit(cmd.Main()) }
