// `openclaw agent --local` belongs to the folder that it is run in. A gateway does not.
const launchedIn = process.argv.includes("--local") ? process.cwd() : "";
// By session: the opening, which is sent with every turn, and the workspace.
const openings = new Map();
const workspaces = new Map();

export default {
  id: "keepwell",
  name: "Keepwell",
  register(api) {
    async function call(name, context, fields) {
      if (!context.sessionId) return {};
      if (context.workspaceDir) workspaces.set(context.sessionId, context.workspaceDir);
      const output = await callHook(name, {
        session_id: context.sessionId,
        transcript_path: `${STATE}/agents/${context.agentId ?? "main"}/agent/openclaw-agent.sqlite`,
        cwd: workspaces.get(context.sessionId) ?? STATE,
        launched_in: launchedIn,
        ...fields,
      });
      if (output.systemMessage) api.logger.warn(output.systemMessage);
      return output;
    }

    api.on("before_prompt_build", async (event, context) => {
      // Others would read the owner's memory there.
      if (/:(group|channel):/.test(context.sessionKey ?? "")) return;
      if (!openings.has(context.sessionId)) {
        const start = await call("SessionStart", context, { source: "reload" });
        if (start.systemMessage) return; // It failed, so the next turn tries again.
        openings.set(context.sessionId, start.additionalContext);
      }
      const isFromUser = (context.trigger ?? "user") === "user";
      const prompt = event.currentUserMessage ?? event.prompt;
      const output = isFromUser ? await call("UserPromptSubmit", context, { prompt }) : {};
      return {
        appendSystemContext: openings.get(context.sessionId),
        prependContext: output.additionalContext,
      };
    }, { timeoutMs: 30_000 });

    api.on("before_tool_call", async (event, context) => {
      const fields = { tool_name: event.toolName, tool_input: event.params };
      const output = await call("PreToolUse", context, fields);
      const reason = output.permissionDecisionReason;
      if (output.permissionDecision === "deny") return { block: true, blockReason: reason };
      if (reason) return { requireApproval: { title: "Keepwell", description: reason.slice(0, 500) } };
    }, { timeoutMs: 30_000 });

    api.on("after_compaction", async (_, context) => {
      const start = await call("SessionStart", context, { source: "compact" });
      if (!start.systemMessage) openings.set(context.sessionId, start.additionalContext);
    });
    api.on("agent_end", (_, context) => call("Stop", context));
    api.on("session_end", (event) => {
      openings.delete(event.sessionId);
      workspaces.delete(event.sessionId);
    });
  },
};
