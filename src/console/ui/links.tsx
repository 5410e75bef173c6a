interface LinksProps {
  label: string;
  look: "sections" | "tabs" | "choices";
  links: { text: string; href: string; current: boolean }[];
}

export function Links({ label, look, links }: LinksProps) {
  return (
    <nav aria-label={label} class={look}>
      {links.map(({ text, href, current }) => (
        <a key={text} href={href} aria-current={current ? "page" : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}
