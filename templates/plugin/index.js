import { spawnSync } from "node:child_process";

const binary = @BINARY@;
const description = "Back up, restore and move the agent workspace";

function forward() {
  // The raw arguments, because the runtime's parser drops "--" and reorders options.
  const args = process.argv.slice(process.argv.indexOf("ws", 2));
  const result = spawnSync(binary, args, { stdio: "inherit" });
  if (result.error) {
    console.error(`Cannot run ${binary}: ${result.error.message}. Write this plugin again with "openclaw-ws plugin DIR".`);
  }
  process.exitCode = result.status ?? 1;
}

export default {
  id: "openclaw-ws",
  register(api) {
    api.registerCli(
      ({ program }) => {
        program
          .command("ws")
          .description(description)
          .argument("[args...]")
          .helpOption(false)
          .allowUnknownOption()
          .action(forward);
      },
      { descriptors: [{ name: "ws", description, hasSubcommands: true }] },
    );
  },
};
