import { to } from "../address.ts";
import { useLoad } from "../load.ts";
import { useSession } from "../session.ts";
import { switchTheme } from "../theme.ts";
import { Icon } from "./icon.tsx";
import { Links } from "./links.tsx";

const KEY_CHECK_MS = 60_000;
const SECTIONS = [
  ["lineages", "Lineages"],
  ["sources", "Sources"],
  ["explain", "Explain"],
  ["doctor", "Doctor"],
] as const;

export function TopBar({ section }: { section: string }) {
  const { stillholds, signOut } = useSession();
  const caller = useLoad([], (options) => stillholds.whoami(options), { everyMs: KEY_CHECK_MS });
  const links = SECTIONS.map(([id, text]) => ({ text, href: to[id](), current: id === section }));
  return (
    <header class="top">
      <a class="brand" href={to.lineages()}>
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
