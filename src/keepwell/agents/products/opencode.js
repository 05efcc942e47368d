import { homedir } from "node:os";
import { resolve } from "node:path";

const data = process.env.XDG_DATA_HOME || `${homedir()}/.local/share`;
const database = resolve(data, "opencode", process.env.OPENCODE_DB || "opencode.db");

export const Keepwell = async ({ client, directory }) => {
  // By session: the opening, which is sent with every request, and whether it is a subagent's.
  const openings = new Map();
  const subagents = new Set();

  function show(message) {
    client.tui.showToast({ body: { message, variant: "info", duration: 15_000 } }).catch(() => {});
  }
  async function call(name, session, fields) {
    const common = { session_id: session, transcript_path: database, cwd: directory };
    if (subagents.has(session)) common.agent_id = session;
    const output = await callHook(name, { ...common, ...fields });
    if (output.systemMessage) show(output.systemMessage);
    return output;
  }
  async function open(session, source) {
    if ((await client.session.get({ path: { id: session } })).data?.parentID) subagents.add(session);
    openings.set(session, (await call("SessionStart", session, { source })).additionalContext);
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!openings.has(sessionID)) await open(sessionID, "reload");
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      const output = await call("UserPromptSubmit", sessionID, { prompt });
      if (output.decision === "block") {
        show(output.reason);
        throw new Error(output.reason);
      }
      if (output.additionalContext && parts.length) {
        const place = { id: `${parts.at(-1).id}k`, sessionID, messageID: message.id };
        parts.push({ ...place, type: "text", text: output.additionalContext, synthetic: true });
      }
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (openings.get(sessionID)) system.push(openings.get(sessionID));
    },
    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      const output = await call("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (output.permissionDecision) throw new Error(output.permissionDecisionReason);
    },
    event: async ({ event: { type, properties } }) => {
      if (!openings.has(properties?.sessionID)) return;
      if (type === "session.idle") await call("Stop", properties.sessionID);
      if (type === "session.compacted") await open(properties.sessionID, "compact");
    },
  };
};
