import { useEffect, useState } from "preact/hooks";
import { Icon } from "./icon.tsx";

const PAUSE_MS = 200;

interface SearchProps {
  label: string;
  onSearch(text: string): void;
  initial?: string;
  maxLength: number;
  /** Names a button to search with. Without one, the search follows the typing. */
  button?: string;
}

export function Search({ label, onSearch, initial = "", maxLength, button }: SearchProps) {
  const [text, setText] = useState(initial);
  useEffect(() => setText(initial), [initial]);
  useEffect(() => {
    const timer = button ? undefined : setTimeout(onSearch, PAUSE_MS, text.trim());
    return () => clearTimeout(timer);
  }, [text]);
  const submit = (event: Event) => {
    event.preventDefault();
    onSearch(text.trim());
  };
  return (
    <form class="search" onSubmit={submit}>
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        autocapitalize="off"
        spellcheck={false}
        maxLength={maxLength}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      {button && <button type="submit">{button}</button>}
    </form>
  );
}
