import { useEffect, useErrorBoundary, useMemo, useRef, useState } from "preact/hooks";
import { type Address, to, useAddress } from "./address.ts";
import { InboxPage } from "./approvals/inbox.tsx";
import { RequestPage } from "./approvals/request.tsx";
import { LineagePage } from "./lineage/lineage.tsx";
import { Pulse } from "./load.ts";
import { OverviewPage } from "./overview/overview.tsx";
import { DoctorPage } from "./pages/doctor.tsx";
import { ExplainPage } from "./pages/explain.tsx";
import { SignIn } from "./pages/sign-in.tsx";
import { SourcePage } from "./pages/source.tsx";
import { SourcesPage } from "./pages/sources.tsx";
import { connect, SessionContext } from "./session.ts";
import { recall, remember } from "./storage.ts";
import { Empty, Failure } from "./ui/states.tsx";
import { TopBar } from "./ui/top-bar.tsx";

export function App() {
  const [key, setKey] = useState(recall("sessionStorage", "key"));
  const [notice, setNotice] = useState<string>();
  const changeKey = (next: string | undefined, reason?: string) => {
    remember("sessionStorage", "key", next);
    setNotice(reason);
    setKey(next);
  };
  const session = useMemo(
    () =>
      key && {
        stillholds: connect(key),
        signOut: (reason?: string) => changeKey(undefined, reason),
      },
    [key],
  );
  if (!session) return <SignIn notice={notice} onKey={changeKey} />;
  return (
    <SessionContext.Provider value={session}>
      <Frame />
    </SessionContext.Provider>
  );
}

function Frame() {
  const address = useAddress();
  const main = useRef<HTMLElement>(null);
  const [section = "lineages"] = address.parts;
  // The third part names a request, but only a tab of a lineage.
  const page = address.parts.slice(0, section === "approvals" ? 3 : 2).join("/");
  const [news, setNews] = useState("");
  // A new page takes the focus, as it would after a real navigation.
  useEffect(() => {
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
    scrollTo(0, 0);
  }, [page]);
  // A link within a page may go with the view that it leaves.
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [address]);
  useEffect(() => {
    addEventListener("keydown", focusSearch);
    return () => removeEventListener("keydown", focusSearch);
  }, []);
  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <Pulse.Provider value={news}>
        <TopBar section={section} />
      </Pulse.Provider>
      <main ref={main} tabIndex={-1}>
        <Page key={page} {...address} onNews={setNews} />
      </main>
    </>
  );
}

function focusSearch(event: KeyboardEvent): void {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  const search = document.querySelector<HTMLInputElement>("input[type=search]");
  if (!search) return;
  event.preventDefault();
  search.focus();
}

function Page({ parts, query, onNews }: Address & { onNews(news: string): void }) {
  const [section = "lineages", name, part] = parts;
  const [error, retry] = useErrorBoundary();
  if (error) return <Failure error={error} retry={retry} />;
  if (section === "lineages")
    return name ? (
      <LineagePage name={name} tab={part} query={query} />
    ) : (
      <OverviewPage query={query} />
    );
  if (section === "approvals" && !name) return <InboxPage query={query} onNews={onNews} />;
  if (section === "approvals" && name && part)
    return <RequestPage lineage={name} id={part} onNews={onNews} />;
  if (section === "sources") return name ? <SourcePage name={name} /> : <SourcesPage />;
  if (section === "doctor") return <DoctorPage />;
  if (section === "explain") return <ExplainPage find={query.get("find") ?? ""} />;
  return (
    <Empty title="The console has no such page">
      <a href={to.lineages()}>Go to the lineages</a>
    </Empty>
  );
}
