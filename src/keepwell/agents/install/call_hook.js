import { execFile } from "node:child_process";

// Runs the hook on an event in Claude Code's shape, and gives its output as one flat object.
function callHook(name, payload) {
  return new Promise((resolve) => {
    const child = execFile(COMMAND[0], COMMAND.slice(1), { timeout: 30_000 }, (error, stdout) => {
      if (error) return resolve({ systemMessage: "Keepwell: the hook failed. Run `keepwell doctor`." });
      const output = JSON.parse(stdout || "{}");
      resolve({ ...output, ...output.hookSpecificOutput });
    });
    child.stdin.on("error", () => {}); // The callback reports it.
    child.stdin.end(JSON.stringify({ hook_event_name: name, ...payload }));
  });
}
