import { useEffect, useState } from "preact/hooks";
import { amendAddress, currentAddress } from "../address.ts";
import { Icon } from "./icon.tsx";

const PAUSE_MS = 200;

interface SearchProps {
  label: string;
  onSearch(text: string): void;
  onEnter?(text: string): void;
  /** For a page that has the text in its address. Otherwise it is kept there as `search`, for Back. */
  initial?: string;
  maxLength: number;
  /** Names a button to search with. Without one, the search follows the typing. */
  button?: string;
}

export const searchInAddress = () => currentAddress().query.get("search") ?? "";

export function Search({ label, onSearch, onEnter, initial, maxLength, button }: SearchProps) {
  const [text, setText] = useState(initial ?? searchInAddress);
  useEffect(() => {
    if (initial !== undefined) return setText(initial);
    const follow = () => {
      setText(searchInAddress());
      onSearch(searchInAddress());
    };
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, [initial]);
  useEffect(() => {
    const timer = button ? undefined : setTimeout(onSearch, PAUSE_MS, text.trim());
    return () => clearTimeout(timer);
  }, [text]);
  const type = (typed: string) => {
    setText(typed);
    if (initial === undefined) amendAddress({ search: typed.trim() });
  };
  const submit = (event: Event) => {
    event.preventDefault();
    onSearch(text.trim());
    onEnter?.(text.trim());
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
        onInput={(event) => type(event.currentTarget.value)}
      />
      {button && <button type="submit">{button}</button>}
    </form>
  );
}
