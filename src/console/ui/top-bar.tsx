import { hasScope } from "#core/access.ts";
import { to } from "../address.ts";
import { useList, useLoad } from "../load.ts";
import { useSession } from "../session.ts";
import { switchTheme } from "../theme.ts";
import { Icon } from "./icon.tsx";
import { Links } from "./links.tsx";

const KEY_CHECK_MS = 60_000;
const MOST_COUNTED = 99;
const SECTIONS = [
  ["lineages", "Overview"],
  ["approvals", "Approvals"],
  ["sources", "Sources"],
  ["explain", "Explain"],
  ["doctor", "Doctor"],
] as const;

export function TopBar({ section }: { section: string }) {
  const { stillholds, signOut } = useSession();
  const caller = useLoad([], (options) => stillholds.whoami(options), { everyMs: KEY_CHECK_MS });
  const onlyApproves = caller.data !== undefined && !hasScope(caller.data, "read");
  const links = SECTIONS.filter(([id]) => id === "approvals" || !onlyApproves).map(
    ([id, text]) => ({
      text:
        id === "approvals" ? (
          <>
            {text}
            <Waiting />
          </>
        ) : (
          text
        ),
      href: to[id](),
      current: id === section,
    }),
  );
  return (
    <header class="top">
      <a class="brand" href={onlyApproves ? to.approvals() : to.lineages()}>
        <img src="icon.svg" alt="" width="24" height="24" />
        Stillholds
      </a>
      <Links label="Sections" look="sections" links={links} />
      <div class="account">
        <bdi class="dim" title="The key in use">
          {caller.data?.name}
        </bdi>
        <button
          type="button"
          class="quiet"
          aria-label="Switch between light and dark"
          onClick={switchTheme}
        >
          <Icon name="theme" />
        </button>
        <button type="button" onClick={() => signOut()}>
          Sign out
        </button>
      </div>
    </header>
  );
}

/** How many requests wait for approval. A number that could not be loaded again is not shown. */
function Waiting() {
  const { approvals } = useSession().stillholds;
  const { data, error } = useList(
    [],
    (options) => approvals.list({ limit: MOST_COUNTED + 1 }, options),
    { rows: MOST_COUNTED },
  );
  if (error || !data?.items.length) return null;
  return (
    <>
      {" "}
      <span class="count">
        {data.items.length}
        {data.more && "+"}
        <span class="spoken"> waiting</span>
      </span>
    </>
  );
}
