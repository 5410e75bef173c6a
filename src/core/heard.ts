/** How a source begins each cause that comes of a change which it has heard of and cannot place. */
export const HEARD = {
  unordered: "Two events with different content",
  unreadable: "A genuine webhook that may have changed it could not be read.",
  untold: "A webhook said that it has changed, and not to what.",
  remapped: "The source's mapping was changed, so events about it may not reach it.",
  unheard:
    "Its last event may not be the newest: it dates from before a restore or an unreadable webhook.",
  beforeMove: "Its last event dates from before a fenced effect moved its record.",
  restored: "It was restored from an export, and may have changed since that was made.",
  rolledBack: "The source was restored from a backup.",
  pushesUnordered: "Pushes were missed, and those that came cannot be put in order.",
  pushUnreadable: "A genuine push could not be read, so the head may have moved.",
  refDeleted: "The ref was deleted.",
  gap: "What changed between",
} as const;
