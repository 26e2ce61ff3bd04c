import type { MouseEvent } from "react";

/** The second click of a double click may land on a button that was not there for the first. */
export function dropRepeatedClick(event: MouseEvent): void {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}
