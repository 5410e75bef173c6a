import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

interface LinksProps {
  label: string;
  look: "sections" | "tabs" | "choices";
  links: { text: ComponentChildren; href: string; current: boolean }[];
}

export function Links({ label, look, links }: LinksProps) {
  const nav = useRef<HTMLElement>(null);
  // On a phone the row is wider than the screen.
  useEffect(() => {
    const link = nav.current?.querySelector<HTMLElement>("[aria-current]");
    if (link) nav.current?.scrollTo(link.offsetLeft + link.offsetWidth / 2 - innerWidth / 2, 0);
  }, [links.findIndex(({ current }) => current)]);
  return (
    <nav ref={nav} aria-label={label} class={look}>
      {links.map(({ text, href, current }) => (
        <a key={href} href={href} aria-current={current ? "page" : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}
