"""Mem0's usual chat loop, in which only the import differs. The model is scripted."""

from keepwell.adapters.mem0 import Memory  # In place of: from mem0 import Memory

memory = Memory()


def model(known):
    return f"I know: {'; '.join(known)}" if known else "Noted."


def chat(prompt, user_id):
    found = memory.search(prompt, filters={"user_id": user_id}, top_k=3)["results"]
    reply = model([row["memory"] for row in found])
    turns = [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]
    memory.add(turns, user_id=user_id)
    print(f"To {user_id}: {reply}")


chat("I prefer window seats.", "example-ana")
chat("Which seat should I book?", "example-ana")
chat("Which seat should I book?", "example-bo")
memory.close()
