import { useEffect, useState } from "preact/hooks";
import { amendAddress, currentAddress } from "../address.ts";
import { Icon } from "./icon.tsx";

const PAUSE_MS = 200;

interface SearchProps {
  label: string;
  onSearch(text: string): void;
  onEnter?(text: string): void;
  initial?: string;
  maxLength: number;
  /**
   * Names a button to search with. Without one, the search follows the typing and is kept in the
   * address, so that Back returns to it.
   */
  button?: string;
}

export const searchInAddress = () => currentAddress().query.get("search") ?? "";

export function Search({ label, onSearch, onEnter, initial = "", maxLength, button }: SearchProps) {
  const [text, setText] = useState(button ? initial : searchInAddress);
  useEffect(() => {
    if (button) return setText(initial);
    const follow = () => {
      setText(searchInAddress());
      onSearch(searchInAddress());
    };
    if (searchInAddress()) onSearch(searchInAddress());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, [initial]);
  useEffect(() => {
    const timer = button ? undefined : setTimeout(onSearch, PAUSE_MS, text.trim());
    return () => clearTimeout(timer);
  }, [text]);
  const type = (typed: string) => {
    setText(typed);
    if (!button) amendAddress({ search: typed.trim() });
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
