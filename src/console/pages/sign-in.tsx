import { useEffect, useRef, useState } from "preact/hooks";
import { hasScope, requireScope } from "#core/access.ts";
import { to, useTitle } from "../address.ts";
import { connect } from "../session.ts";

export function SignIn(props: { notice: string | undefined; onKey(key: string): void }) {
  const [problem, setProblem] = useState(props.notice);
  const [busy, setBusy] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  useTitle("Sign in");
  useEffect(() => input.current?.focus(), []);

  const submit = async (event: Event) => {
    event.preventDefault();
    // The demo prints the key as a line for the shell, and people paste all of it.
    const key = (input.current?.value ?? "").trim().replace(/^(export )?STILLHOLDS_\w*KEY=/, "");
    setBusy(true);
    try {
      if (key === "") throw new Error("Enter a key.");
      if (/[^!-~]/.test(key))
        throw new Error(
          "This is not a key: it has a space or an unusual character. Copy it again.",
        );
      const caller = await connect(key).whoami();
      requireScope(caller, "read", "approve");
      if (!hasScope(caller, "read") && !location.hash.startsWith(to.approvals()))
        location.replace(to.approvals());
      props.onKey(key);
    } catch (error) {
      setProblem(error instanceof Error ? error.message : String(error));
      setBusy(false);
      input.current?.select();
    }
  };

  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <img src="icon.svg" alt="" width="44" height="44" />
        <h1>Sign in to Stillholds</h1>
        <p class="dim">
          Approve effects, and see what went stale and why a gate decided as it did.
        </p>
        <input hidden autocomplete="username" value="stillholds" readOnly />
        <label for="key">Key</label>
        <input
          id="key"
          ref={input}
          type="password"
          autocomplete="current-password"
          aria-describedby="key-help"
          aria-invalid={problem !== undefined}
        />
        {problem && (
          <p role="alert" class="notice bad">
            {problem}
          </p>
        )}
        <button type="submit" class="primary" disabled={busy}>
          {busy ? "Signing in…" : "Sign in"}
        </button>
        <p id="key-help" class="dim small">
          A key needs the <code>read</code> scope to look, and <code>approve</code> to decide
          requests. It is kept in this tab until you close it.
        </p>
      </form>
    </main>
  );
}
